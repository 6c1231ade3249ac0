{# The sum of a product of variables over a population; with no variables, its size. #}
{% macro term_sum(term) -%}
    {%- set population, factors = term -%}
    {%- set product = factors | join(' * ') or twyman.double('1') -%}
    {%- if population -%}
        sum(case when {{ population }} then {{ product }} end)
    {%- else -%}
        sum({{ product }})
    {%- endif -%}
{%- endmacro %}

{# The user's value of the segment that `segment_key` names. #}
{% macro segment_value(plan) -%}
    case segment_key
        when 0 then 'all'
        {%- for name, _ in plan.segments | items %}
        when {{ loop.index }} then {{ name }}
        {%- endfor %}
    end
{%- endmacro %}

{# The numbers of the quantile levels, up to the most that any series has. #}
{% macro slots(plan) %}
    {% set most = (plan.series | map(attribute='levels') | map('length') | list + [0]) | max %}
    {{ return(range(1, most + 1)) }}
{% endmacro %}

{% macro term_sums(terms) -%}
    {%- set sums = [] -%}
    {%- for term in terms or [[none, []]] -%}
        {%- do sums.append('coalesce(' ~ twyman.term_sum(term) ~ ', 0)') -%}
    {%- endfor -%}
    {{ twyman.array_of(sums) }}
{%- endmacro %}

{% macro daily_columns(plan) -%}
    {% for name, sql in plan.daily.variables | items -%}
        {{ twyman.double(sql) }} as {{ name }},
    {% endfor -%}
    {% for name, sql in plan.daily.populations | items -%}
        {{ sql }} as {{ name }},
    {% endfor -%}
{%- endmacro %}
