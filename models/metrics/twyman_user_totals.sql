{#- Only DuckDB carries a range of users across the join. -#}
{{ config(materialized='view' if target.type == 'duckdb' else 'table') }}
{%- set plan = twyman.plan() -%}
{%- set attributes = ref('twyman_user_attributes') %}

select
    {% for pass in plan.passes -%}
        {% for period in pass.periods %}{{ twyman.listed(period.totals, 'totals.') }}{% endfor %}
    {% endfor -%}
    {{ twyman.listed(plan.attributes, 'attributes.') }}
    {{ twyman.listed(plan.designs and plan.designs.columns, 'exposures.') }}
    exposures.analysis_key,
    exposures.user_key,
    exposures.variant_key,
    exposures.first_assigned_us,
    exposures.exposed_us
from {{ twyman.computed_exposures() }} as exposures
inner join {{ ref('twyman_span_totals') }} as totals
    on exposures.user_key = totals.user_key
    {% for name, sql in twyman.span_of('exposures', plan) | items -%}
        and {{ sql }} = totals.{{ name }}
    {% endfor %}
{% if plan.attributes -%}
    left join {{ attributes }} as attributes
        on exposures.analysis_key = attributes.analysis_key and exposures.user_key = attributes.user_key
{%- endif %}
