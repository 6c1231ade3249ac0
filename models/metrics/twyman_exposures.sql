{{ config(materialized=twyman.shared_rows()) }}

with

exposed as (
    select
        enrolments.analysis_key,
        enrolments.user_key,
        enrolments.variant_key,
        enrolments.first_assigned_us,
        analyses.ends_us,
        analyses.stopped_us,
        case when analyses.has_trigger then triggers.triggered_us else enrolments.assigned_us end
            as exposed_us
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join {{ ref('twyman_analyses') }} as analyses
        on enrolments.analysis_key = analyses.analysis_key
    left join {{ ref('twyman_triggers') }} as triggers
        on enrolments.analysis_key = triggers.analysis_key
        and enrolments.user_key = triggers.user_key
)

select * from exposed
where exposed_us < ends_us
