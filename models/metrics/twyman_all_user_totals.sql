{{ config(materialized='view') }}

{{ twyman.user_totals(ref('twyman_exposures'), twyman.plan()) }}
