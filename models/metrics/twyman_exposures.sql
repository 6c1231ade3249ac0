{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() %}

with

analyses as (
    {{ plan.literal_tables.analyses }}
),

exposed as (
    select
        enrolments.analysis_key,
        enrolments.user_key,
        enrolments.variant_key,
        enrolments.first_assigned_us,
        analyses.ends_us,
        analyses.novelty_days,
        case when analyses.has_trigger then triggers.triggered_us else enrolments.assigned_us end
            as exposed_us
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join analyses on enrolments.analysis_key = analyses.analysis_key
    left join {{ ref('twyman_triggers') }} as triggers
        on enrolments.analysis_key = triggers.analysis_key
        and enrolments.user_key = triggers.user_key
    where not enrolments.is_in_two_variants
)

select
    *,
    exposed_us + {{ twyman.whole('novelty_days', 2) }} * {{ plan.constants.day_us }}
        as early_ends_us,
    exposed_us + novelty_days * {{ plan.constants.day_us }} as late_ends_us
from exposed
where exposed_us < ends_us
