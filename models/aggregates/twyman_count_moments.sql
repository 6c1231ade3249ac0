{{ config(post_hook='{{ twyman.add_later_slices() }}') }}
{%- set plan = twyman.plan() -%}
{%- set slots = twyman.slots(plan) -%}
{%- set below = {'during': 'below_', 'before': 'below_before_'} -%}
{%- set features = plan.series_features or [] -%}
{%- set arms_per_user = (plan.series | length) * (1 + plan.segments | length) -%}
{%- set in_slice = twyman.in_first_slice(
    ref('twyman_user_totals'), arms_per_user * 2 * (1 + slots | length + features | length)
) -%}
{#- Users without values add only to the terms of features alone, which spares joining them. -#}
{%- set terms = [] -%}
{%- for _, factors in plan.series_terms -%}
    {%- do terms.append([none if factors | reject('in', features) | list else 'is_member', factors]) -%}
{%- endfor %}

with

{% for period, prefix in below | items -%}
    counts_{{ period }} as (
        select
            {% for slot in slots -%}
                {{ twyman.count_if('value <= threshold_' ~ slot) }} as {{ prefix }}{{ slot }},
            {% endfor -%}
            {% for name in features -%}
                max({{ name }}) as {{ name }},
            {% endfor -%}
            series_values.arm_key,
            series_values.series_key,
            series_values.user_key,
            count(*) as row_count
        from {{ twyman.series_values(plan, [period], in_slice) }} as series_values
        inner join {{ ref('twyman_thresholds') }} as thresholds
            on series_values.histogram_key = thresholds.histogram_key
            and series_values.series_key = thresholds.series_key
        group by series_values.arm_key, series_values.series_key, series_values.user_key
    ),
{% endfor %}

users as (
    select
        {% for period, prefix in below | items -%}
            {% for slot in slots -%}
                {{ twyman.double('coalesce(' ~ prefix ~ slot ~ ', 0)') }} as {{ prefix }}{{ slot }},
            {% endfor -%}
            {{ twyman.double('coalesce(counts_' ~ period ~ '.row_count, 0)') }} as rows_{{ period }},
        {% endfor -%}
        {{ twyman.double('case when counts_during.row_count > 0 then 1 else 0 end') }} as has_rows,
        {{ twyman.double('case when counts_before.row_count > 0 then 1 else 0 end') }} as had_rows,
        {% for name in features + ['arm_key', 'series_key'] -%}
            coalesce(counts_during.{{ name }}, counts_before.{{ name }}) as {{ name }},
        {% endfor -%}
        false as is_member
    from counts_during
    full join counts_before
        on counts_during.arm_key = counts_before.arm_key
        and counts_during.series_key = counts_before.series_key
        and counts_during.user_key = counts_before.user_key

    union all

    select
        {{ '0, ' * (2 * (slots | length) + 4) }}
        {{ twyman.listed(features, 'members.') }}
        members.arm_key,
        members.series_key,
        true
    from {{ ref('twyman_series_members') }} as members
    where {{ in_slice }}
)

select
    arm_key,
    series_key,
    {{ twyman.term_sums(terms) }} as sums
from users
group by arm_key, series_key
