{#
    Thousands of doubles, for the middle of a select list. DuckDB is quickest with a column each;
    Postgres allows only 1,664 columns, and Spark takes minutes to plan that many.
#}
{% macro packed(expressions, name) -%}
    {{ adapter.dispatch('packed', 'twyman')(expressions, name) }}
{%- endmacro %}

{% macro default__packed(expressions, name) -%}
    {{ twyman.array_of(expressions) }} as {{ name }},
{%- endmacro %}

{% macro duckdb__packed(expressions, name) -%}
    {% for expression in expressions %}{{ expression }} as {{ name }}_{{ loop.index }},
    {% endfor -%}
{%- endmacro %}

{# An aggregate: the array of their sums, with 0 for a sum of nothing. #}
{% macro packed_sums(name, count) -%}
    {{ adapter.dispatch('packed_sums', 'twyman')(name, count) }}
{%- endmacro %}

{% macro default__packed_sums(name, count) -%}
    array[{% for position in range(1, count + 1) %}
        coalesce(sum({{ twyman.element(name, position) }}), 0){{ ',' if not loop.last }}
    {%- endfor %}]
{%- endmacro %}

{% macro duckdb__packed_sums(name, count) -%}
    array[{% for position in range(1, count + 1) %}
        coalesce(sum({{ name }}_{{ position }}), 0){{ ',' if not loop.last }}
    {%- endfor %}]
{%- endmacro %}

{% macro spark__packed_sums(name, count) -%}
    aggregate(
        collect_list({{ name }}),
        array_repeat({{ twyman.double('0') }}, {{ count }}),
        (totals, more) -> zip_with(totals, more, (total, one) -> total + coalesce(one, 0))
    )
{%- endmacro %}
