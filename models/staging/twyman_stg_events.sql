{{ config(materialized='view') }}
{%- set plan = twyman.plan() -%}
{%- set columns = (['user_id'] + twyman.event_columns(plan)) | join(', ') -%}
{%- set repeated = ref('twyman_repeated_events') %}

{% if 'event_id' in plan.events.columns -%}
    select {{ columns }}
    from (
        select
            *,
            {{ twyman.event_hash(plan) }} as _hash
        from {{ ref('twyman_source_events') }}
        where _reason is null
    ) as events
    where not exists (
        select 1 from {{ repeated }} as repeated
        where repeated._hash = events._hash
    )

    union all

    select {{ columns }} from {{ repeated }}
    where _repeat_number = 1
{%- else -%}
    -- Without ids, identical rows may be real events, so all of them count.
    select {{ columns }} from {{ ref('twyman_source_events') }}
    where _reason is null
{%- endif %}
