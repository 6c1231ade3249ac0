{{ config(materialized='view', alias=twyman.public_name('observations')) }}
{%- set plan = twyman.plan() %}

select
    user_id,
    occurred_at,
    event_name,
    session_id,
    value,
    load_time_ms,
    {{ twyman.listed(plan.events.carried) }}
    is_page_view,
    is_click,
    is_purchase,
    is_successful_click,
    seconds_since_page_view
from {{ twyman.activity_rows('observations', plan, with_ids=true) }} as observations
