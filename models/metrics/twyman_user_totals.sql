{{ config(post_hook='{{ twyman.add_later_slices() }}') }}
{%- set plan = twyman.plan() -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set attributes = ref('twyman_user_attributes') -%}
{%- set exposures = twyman.computed_exposures(twyman.in_slice()) -%}
{#- No row is later than the run, so all the ends still to come are alike. -#}
{%- set ends_us = 'least(exposures.ends_us, ' ~ plan.constants.as_of_us ~ ')' %}

with

-- A user who meets several experiments at once has the same totals in all, so one stands for them.
spans as (
    select
        user_key,
        first_assigned_us,
        exposed_us,
        {{ ends_us }} as ends_us,
        stopped_us,
        min(analysis_key) as analysis_key
    from {{ exposures }} as exposures
    group by 1, 2, 3, 4, 5
),

{#- Each pass over a table gives many metrics, for every experiment. #}
{% for pass in plan.passes -%}
    {{ pass.name }} as (
        select
            {% for period in pass.periods -%}
                {% for total, measure in period.totals | items -%}
                    {{ twyman.reduced(measure, period, plan) }} as {{ total }},
                {% endfor -%}
            {% endfor -%}
            analysis_key,
            user_key
        from (
            select
                {% for period in pass.periods -%}
                    case when {{ twyman.in_period(period, plan) }} then {{ twyman.double(1) }} end
                        as {{ period.flag }},
                {% endfor -%}
                exposures.analysis_key,
                exposures.first_assigned_us,
                exposures.exposed_us,
                measured.*
            from {{ measured }} as measured
            inner join {{ exposures if pass.table == 'assignments' else 'spans' }} as exposures
                on measured.user_key = exposures.user_key
                {{ 'and only_analysis_key = analysis_key' if pass.table == 'assignments' }}
            where table_name = '{{ pass.table }}' and {{ twyman.near_exposure(pass.periods, plan) }}
        ) as placed
        group by analysis_key, user_key
    ),
{% endfor %}

exposed as (
    select
        exposures.*,
        spans.analysis_key as span_key
    from {{ exposures }} as exposures
    inner join spans
        on exposures.user_key = spans.user_key
        and exposures.first_assigned_us = spans.first_assigned_us
        and exposures.exposed_us = spans.exposed_us
        and {{ ends_us }} = spans.ends_us
        and exposures.stopped_us = spans.stopped_us
    -- The joins below then stay in the cache, and a block of users is one stretch of the table.
    order by exposures.user_key
)

select
    {% for pass in plan.passes -%}
        {% for period in pass.periods %}{{ twyman.listed(period.totals) }}{% endfor %}
    {% endfor -%}
    {{ twyman.listed(plan.attributes, 'attributes.') }}
    {{ twyman.listed(plan.designs and plan.designs.columns, 'exposed.') }}
    exposed.analysis_key,
    exposed.user_key,
    exposed.variant_key,
    exposed.first_assigned_us,
    exposed.exposed_us
from exposed
{% if plan.attributes -%}
    left join {{ attributes }} as attributes
        on exposed.analysis_key = attributes.analysis_key and exposed.user_key = attributes.user_key
{% endif -%}
{% for pass in plan.passes -%}
    left join {{ pass.name }}
        on exposed.{{ 'analysis_key' if pass.table == 'assignments' else 'span_key' }} = {{ pass.name }}.analysis_key
        and exposed.user_key = {{ pass.name }}.user_key
{% endfor %}
