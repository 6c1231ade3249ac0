{{ config(materialized='view') }}
{%- set plan = twyman.plan() -%}
{%- set landed = 'select * from ' ~ ref('twyman_landed_events') %}

with

events as (
    {{ twyman.identified(landed if plan.events.is_slow_to_read else plan.events.sql, plan) }}
)

select
    _user_id as user_id,
    {{ twyman.listed(twyman.event_columns(plan)) }}
    _problem_detail,
    _unreadable,
    events.user_id is null as _is_anonymous,
    {{ twyman.reason_to_set_aside(plan) }} as _reason
from events
