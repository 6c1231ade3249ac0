{%- set plan = twyman.plan() -%}

with

analyses as (
    select * from ({{ plan.literal_tables.analyses }}) as listed
    where
        experiment_key is not null
        and experiment_id in (
            select experiment_id from {{ ref('twyman_reuse') }} where computed_in_run is null
        )
),

visits as (
    {{ twyman.visits() }}
),

assigned as (
    select
        enrolments.analysis_key,
        enrolments.user_key,
        enrolments.first_assigned_us - {{ plan.constants.pre_period_us }} as since_us,
        analyses.ends_us
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join analyses on enrolments.analysis_key = analyses.analysis_key
),

dated as (
    select
        *,
        {{ twyman.day_of('started_us', plan) }} as day_number
    from visits
)

select
    assigned.analysis_key,
    dated.source_name,
    dated.day_number,
    count(*) as visits,
    cast(sum(dated.events) as bigint) as events,
    cast(null as bigint) as newest_us
from dated
inner join assigned on dated.user_key = assigned.user_key
where dated.ended_us >= assigned.since_us and dated.started_us < assigned.ends_us
group by 1, 2, 3

union all

select
    0,
    source_name,
    0,
    count(*),
    cast(sum(events) as bigint),
    max(ended_us)
from visits
group by source_name
