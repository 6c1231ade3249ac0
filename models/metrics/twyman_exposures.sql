{{ config(materialized=twyman.shared_rows()) }}
{%- set designs = twyman.plan().designs -%}
{%- set units = ref('twyman_units') %}

with

exposed as (
    select
        enrolments.analysis_key,
        enrolments.user_key,
        enrolments.variant_key,
        {% if designs -%}
            units.unit_id,
            units.phase_key,
            -- Treatment can reach a user through the others in their unit, so history ends for all at once.
            coalesce(units.first_assigned_us, enrolments.first_assigned_us) as first_assigned_us,
            least(analyses.ends_us, units.cut_us) as ends_us,
            least(analyses.stopped_us, units.cut_us) as stopped_us,
        {%- else -%}
            enrolments.first_assigned_us,
            analyses.ends_us,
            analyses.stopped_us,
        {%- endif %}
        case when analyses.has_trigger then triggers.triggered_us else enrolments.assigned_us end
            as exposed_us
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join {{ ref('twyman_analyses') }} as analyses
        on enrolments.analysis_key = analyses.analysis_key
    left join {{ ref('twyman_triggers') }} as triggers
        on enrolments.analysis_key = triggers.analysis_key
        and enrolments.user_key = triggers.user_key
    {% if designs -%}
        left join {{ units }} as units
            on enrolments.analysis_key = units.analysis_key and enrolments.user_key = units.user_key
    {%- endif %}
)

select * from exposed
where exposed_us < ends_us
