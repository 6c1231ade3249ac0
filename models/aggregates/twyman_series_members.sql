{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() %}

with

-- Bins are relative to this, so that a change of units changes no result.
scales as (
    select
        series.analysis_key,
        series.series_key,
        max(case series.series_key
            when 0 then 1
            {% for series in plan.series -%}
                when {{ series.key }}
                    then greatest(abs(min_{{ series.magnitude }}), abs(max_{{ series.magnitude }}))
            {% endfor -%}
        end) as scale
    from ({{ plan.literal_tables.series }}) as series
    inner join {{ ref('twyman_centres') }} as centres on series.analysis_key = centres.analysis_key
    group by 1, 2
),

arms as (
    select
        moments.analysis_key,
        moments.segment_key,
        moments.segment_value,
        moments.variant_key,
        moments.cohort_key,
        moments.arm_key,
        scales.series_key,
        ln(case when scale > 0 and {{ twyman.is_finite('scale') }} then scale else 1 end)
            as log_scale
    from {{ ref('twyman_moments') }} as moments
    inner join scales on moments.analysis_key = scales.analysis_key
),

users as (
    select
        variables.*,
        segments.segment_key,
        {{ twyman.segment_value(plan) }} as segment_value
    from {{ ref('twyman_user_variables') }} as variables
    inner join ({{ plan.literal_tables.segments }}) as segments
        on variables.analysis_key = segments.analysis_key
)

select
    users.*,
    arms.cohort_key,
    arms.arm_key,
    arms.series_key,
    arms.log_scale
from users
inner join arms
    on users.analysis_key = arms.analysis_key
    and users.variant_key = arms.variant_key
    and users.segment_key = arms.segment_key
    and users.segment_value = arms.segment_value
where case arms.series_key
    when 0 then false
    {% for series in plan.series -%}
        when {{ series.key }} then {{ series.population or 'true' }}
    {% endfor -%}
end
