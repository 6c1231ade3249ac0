{%- set plan = twyman.plan() -%}

with

every_row as (
    select
        'events' as source_name,
        event_name,
        user_id,
        occurred_at,
        _reason
    from {{ ref('twyman_source_events') }}

    union all

    select
        source_name,
        null,
        user_id,
        occurred_at,
        _reason
    from {{ ref('twyman_stg_facts') }}
)

select
    source_name,
    event_name,
    {{ twyman.day_number(twyman.to_micros('occurred_at')) }} as day_number,
    count(*) as row_count,
    {{ twyman.count_if("user_id like '" ~ twyman.no_device() ~ "%'") }} as rows_without_device
from every_row
where _reason is null and {{ 'true' if plan.constants.by_device else 'false' }}
group by 1, 2, 3
