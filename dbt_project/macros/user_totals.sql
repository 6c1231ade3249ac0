{#
    Each measure summed over each period, for every one of some exposures. It is a macro because a
    filter on a view of this would not reach the joins inside it.
#}
{% macro user_totals(exposures, plan) -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set attributes = ref('twyman_user_attributes') %}

select
    {% for totals in plan.passes -%}
        {{ twyman.listed(totals | map(attribute='name')) }}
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
{#- Each pass over a table gives many metrics, for every experiment. #}
{% for totals in plan.passes -%}
    {%- set periods = [] -%}
    {%- for total in totals -%}
        {%- do periods.append(twyman.in_period(total.period, total.window, plan)) -%}
    {%- endfor -%}
    {%- set flags = periods | unique | list %}
    left join (
        select
            {% for total in totals -%}
                sum({{ total.measure }}
                    {{- ' * in_period_' ~ flags.index(periods[loop.index0]) if flags | length > 1 }})
                    as {{ total.name }},
            {% endfor -%}
            analysis_key,
            user_key
        from (
            select
                {% for period in flags -%}
                    case when {{ period }} then {{ twyman.double(1) }} end
                        as in_period_{{ loop.index0 }},
                {% endfor -%}
                exposed.analysis_key,
                measured.*
            from {{ measured }} as measured
            inner join {{ exposures }} as exposed on measured.user_key = exposed.user_key
            where
                measured.table_key = {{ totals[0].table_key }}
                and {{ twyman.near_exposure(totals, plan) if flags | length > 1 else flags[0] }}
        ) as placed
        group by analysis_key, user_key
    ) as totals_{{ loop.index }}
        on exposures.analysis_key = totals_{{ loop.index }}.analysis_key
        and exposures.user_key = totals_{{ loop.index }}.user_key
{% endfor %}
{%- endmacro %}
