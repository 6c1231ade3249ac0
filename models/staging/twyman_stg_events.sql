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
    left join (
        select
            _hash as repeated_hash,
            count(*) as repeats
        from {{ repeated }}
        group by _hash
    ) as candidates
        on events._hash = candidates.repeated_hash
    -- Told `is null`, DuckDB would expect no rows, and build the next join's hash table from them all.
    where coalesce(candidates.repeats, 1) = 1

    union all

    select {{ columns }} from {{ repeated }}
    where _repeat_number = 1
{%- else -%}
    -- Without ids, identical rows may be real events, so all of them count.
    select {{ columns }} from {{ ref('twyman_source_events') }}
    where _reason is null
{%- endif %}
