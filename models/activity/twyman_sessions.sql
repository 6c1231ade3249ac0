{{ config(materialized='view', alias=twyman.public_name('sessions')) }}

select
    user_id,
    session_id,
    started_at,
    ended_at,
    duration_seconds,
    events,
    page_views,
    clicks,
    queries,
    revenue,
    is_successful,
    seconds_to_success
from {{ twyman.activity_rows('sessions', twyman.plan(), with_ids=true) }} as sessions
