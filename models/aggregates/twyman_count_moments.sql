{%- set plan = twyman.plan() -%}
{%- set conditions = {'rows_during': 'not is_before', 'rows_before': 'is_before'} -%}
{%- for slot in twyman.slots(plan) -%}
    {%- do conditions.update({
        'below_' ~ slot: 'value_during <= threshold_' ~ slot,
        'below_before_' ~ slot: 'value_before <= threshold_' ~ slot,
    }) -%}
{%- endfor -%}

with

series_values as (
    select
        *,
        case when not is_before then value end as value_during,
        case when is_before then value end as value_before
    from {{ ref('twyman_series_values') }}
),

counts as (
    select
        {% for name, condition in conditions | items -%}
            {{ twyman.count_if(condition) }} as {{ name }},
        {% endfor -%}
        series_values.arm_key,
        series_values.series_key,
        series_values.user_key
    from series_values
    inner join {{ ref('twyman_thresholds') }} as thresholds
        on series_values.histogram_key = thresholds.histogram_key
        and series_values.series_key = thresholds.series_key
    group by series_values.arm_key, series_values.series_key, series_values.user_key
),

users as (
    select
        {% for name in conditions -%}
            {{ twyman.double('coalesce(counts.' ~ name ~ ', 0)') }} as {{ name }},
        {% endfor -%}
        {{ twyman.double('case when counts.rows_during > 0 then 1 else 0 end') }} as has_rows,
        {{ twyman.double('case when counts.rows_before > 0 then 1 else 0 end') }} as had_rows,
        {{ twyman.listed(plan.series_features, 'members.') }}
        members.arm_key,
        members.series_key
    from {{ ref('twyman_series_members') }} as members
    left join counts
        on members.arm_key = counts.arm_key
        and members.series_key = counts.series_key
        and members.user_key = counts.user_key
)

select
    arm_key,
    series_key,
    {{ twyman.term_sums(plan.series_terms) }} as sums
from users
group by arm_key, series_key
