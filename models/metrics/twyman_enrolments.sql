{{ config(materialized='view') }}

select * from {{ ref('twyman_assigned_users') }}
where takes_part
