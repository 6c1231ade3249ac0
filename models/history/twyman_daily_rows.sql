{%- set plan = twyman.plan() -%}
{%- set day_us = plan.constants.day_us -%}
{%- set has_times = 'assigned_at' in (plan.assignments.columns or {}) %}

-- Not from sessions: a new session gap would move events across midnight, which looks like loss.
select
    'events' as source_name,
    {{ twyman.text('null') }} as experiment_id,
    {{ twyman.whole('occurred_us', day_us) }} as day_number,
    count(*) as row_count
from {{ ref('twyman_events') }}
group by 3

union all

-- An edit to the definitions can make a name unknown or exclude a user, but the rows are still there.
select
    'assignments',
    experiment_id,
    {{ twyman.whole('_assigned_us' if has_times else 'null', day_us) }},
    count(*)
from {{ ref('twyman_stg_assignments') }}
where _reason is null or _reason in ('unknown_experiment', 'unknown_variant', 'excluded_user')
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
