{#
    Each measure summed over each period, for every one of some exposures. It is a macro because a
    filter on a view of this would not reach the joins inside it.
#}
{% macro user_totals(exposures, plan) -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set attributes = ref('twyman_user_attributes') -%}
{%- set by_table = plan.totals | groupby('table_key') %}

select
    {% for total in plan.totals -%}
        totals_{{ total.table_key }}.{{ total.name }},
    {% endfor -%}
    {{ twyman.listed(plan.attributes, 'attributes.') }}
    exposures.analysis_key,
    exposures.user_key,
    exposures.variant_key,
    exposures.first_assigned_us,
    exposures.exposed_us,
    exposures.ends_us,
    exposures.late_ends_us
from {{ exposures }} as exposures
{% if plan.attributes -%}
    left join {{ attributes }} as attributes
        on exposures.analysis_key = attributes.analysis_key
        and exposures.user_key = attributes.user_key
{% endif -%}
{#- One pass over each table gives all of its metrics, for every experiment and period. #}
{% for table_key, totals in by_table -%}
    {%- set periods = [] -%}
    {%- for total in totals -%}
        {%- set period = twyman.in_period(total.period, total.window, plan) -%}
        {%- do periods.append(period) if period not in periods -%}
    {%- endfor %}
    left join (
        select
            {% for total in totals -%}
                {%- set period = twyman.in_period(total.period, total.window, plan) -%}
                sum({{ total.measure }} * in_period_{{ periods.index(period) }}) as {{ total.name }},
            {% endfor -%}
            analysis_key,
            user_key
        from (
            select
                {% for period in periods -%}
                    case when {{ period }} then {{ twyman.double(1) }} end
                        as in_period_{{ loop.index0 }},
                {% endfor -%}
                exposed.analysis_key,
                measured.*
            from {{ measured }} as measured
            inner join {{ exposures }} as exposed on measured.user_key = exposed.user_key
            where measured.table_key = {{ table_key }} and {{ twyman.near_exposure(totals, plan) }}
        ) as placed
        group by analysis_key, user_key
    ) as totals_{{ table_key }}
        on exposures.analysis_key = totals_{{ table_key }}.analysis_key
        and exposures.user_key = totals_{{ table_key }}.user_key
{% endfor %}
{%- endmacro %}
