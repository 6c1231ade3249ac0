{{ config(materialized='view', alias=twyman.public_name('page_metrics')) }}
{%- set columns = twyman.plan().page_metrics or {} %}

select
    users.user_id,
    {% for name, measure in columns | items -%}
        {{ measure }} as {{ name }},
    {% endfor -%}
    {{ twyman.from_micros('until_us') }} as occurred_at
from {{ ref('twyman_row_values') }} as row_values
inner join {{ ref('twyman_users') }} as users on row_values.user_key = users.user_key
where
    until_us is not null
    and ({% for measure in columns.values() %}{{ measure }} is not null or {% endfor %}false)
