{{ config(post_hook='{{ twyman.add_later_slices() }}') }}
{%- set plan = twyman.plan() -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set attributes = ref('twyman_user_attributes') -%}
{%- set exposures = twyman.computed_exposures(twyman.in_slice()) %}

with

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
            inner join {{ exposures }} as exposures
                on measured.user_key = exposures.user_key
                {{ 'and only_analysis_key = analysis_key' if pass.table == 'assignments' }}
            where table_name = '{{ pass.table }}' and {{ twyman.near_exposure(pass.periods, plan) }}
        ) as placed
        group by analysis_key, user_key
    ),
{% endfor %}

exposed as (
    select * from {{ exposures }} as exposures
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
        on exposed.analysis_key = {{ pass.name }}.analysis_key
        and exposed.user_key = {{ pass.name }}.user_key
{% endfor %}
