{%- set plan = twyman.plan() -%}

with

assigned as (
    select
        enrolments.analysis_key,
        enrolments.user_key,
        enrolments.first_assigned_us - {{ plan.constants.pre_period_us }} as since_us,
        analyses.ends_us
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join {{ ref('twyman_computed_analyses') }} as analyses
        on enrolments.analysis_key = analyses.analysis_key
    where analyses.experiment_key is not null
),

dated as (
    select
        *,
        {{ twyman.day_of('started_us', plan) }} as day_number
    from ({{ twyman.visits() }}) as visits
)

select
    assigned.analysis_key,
    dated.source_name,
    dated.day_number,
    count(*) as visits,
    cast(sum(dated.events) as bigint) as events
from dated
inner join assigned on dated.user_key = assigned.user_key
where dated.ended_us >= assigned.since_us and dated.started_us < assigned.ends_us
group by 1, 2, 3
