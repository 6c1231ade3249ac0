{{ config(materialized='view', alias=twyman.public_name('page_views')) }}
{%- set plan = twyman.plan() %}

select
    user_id,
    session_id,
    occurred_at,
    load_time_ms,
    {{ twyman.listed(plan.events.carried) }}
    clicks,
    revenue
from {{ twyman.activity_rows('page_views', plan, with_ids=true) }} as page_views
