{%- set plan = twyman.plan() -%}
{%- set day_us = plan.constants.day_us -%}
{%- set has_times = 'assigned_at' in (plan.assignments.columns or {}) %}

-- A session's events count on the day that it began, which saves reading the events again.
select
    'events' as source_name,
    {{ twyman.text('null') }} as experiment_id,
    {{ twyman.whole(twyman.to_micros('started_at'), day_us) }} as day_number,
    cast(sum(events) as bigint) as row_count
from {{ ref('twyman_sessions') }}
group by 3

union all

-- An edit to the definitions can make a name unknown, but its rows are still there.
select
    'assignments',
    experiment_id,
    {{ twyman.whole('_assigned_us' if has_times else 'null', day_us) }},
    count(*)
from {{ ref('twyman_stg_assignments') }}
where _reason is null or _reason in ('unknown_experiment', 'unknown_variant')
group by 2, 3

union all

select
    source_name,
    null,
    {{ twyman.whole('_occurred_us', day_us) }},
    count(*)
from {{ ref('twyman_stg_facts') }}
where _reason is null
group by 1, 3

union all

select
    'identities',
    null,
    null,
    count(*)
from {{ ref('twyman_stg_identities') }}
where _reason is null
