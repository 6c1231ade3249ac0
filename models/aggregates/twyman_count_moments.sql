{%- set plan = twyman.plan() -%}
{%- set slots = twyman.slots(plan) -%}
{%- set below = {'during': 'below_', 'before': 'below_before_'} -%}

with

{% for period, prefix in below | items -%}
    counts_{{ period }} as (
        select
            {% for slot in slots -%}
                {{ twyman.count_if('value <= threshold_' ~ slot) }} as {{ prefix }}{{ slot }},
            {% endfor -%}
            series_values.arm_key,
            series_values.series_key,
            series_values.user_key,
            count(*) as row_count
        from {{ twyman.series_values(plan, [period]) }} as series_values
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
        {{ twyman.listed(plan.series_features, 'members.') }}
        members.arm_key,
        members.series_key
    from {{ ref('twyman_series_members') }} as members
    {% for period in below -%}
        left join counts_{{ period }}
            on members.arm_key = counts_{{ period }}.arm_key
            and members.series_key = counts_{{ period }}.series_key
            and members.user_key = counts_{{ period }}.user_key
    {% endfor %}
)

select
    arm_key,
    series_key,
    {{ twyman.term_sums(plan.series_terms) }} as sums
from users
group by arm_key, series_key
