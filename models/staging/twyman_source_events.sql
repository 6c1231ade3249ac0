{{ config(materialized='view', post_hook='{{ twyman.drop_landed_events() }}') }}
{%- set plan = twyman.plan() %}

with

events as (
    {{ twyman.identified(plan.events.sql, plan) }}
)

select
    _user_id as user_id,
    {{ twyman.listed(twyman.event_columns(plan)) }}
    _problem_detail,
    _unreadable,
    events.user_id is null as _is_anonymous,
    {{ twyman.reason_to_set_aside(plan) }} as _reason
from events
