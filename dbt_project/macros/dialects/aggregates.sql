{#
    The `value` of the row with the highest `ordering`, or among equals the highest `tie_break`, so
    that the order of the rows never decides. All are bigints; null orderings are skipped.
#}
{% macro max_by(value, ordering, tie_break, over='') -%}
    {{ adapter.dispatch('max_by', 'twyman')(value, ordering, tie_break, over) }}
{%- endmacro %}

{% macro duckdb__max_by(value, ordering, tie_break, over) -%}
    max_by({{ value }}, cast({{ ordering }} as hugeint) * {{ 2 ** 63 }} + ({{ tie_break }})) {{ over }}
{%- endmacro %}

{% macro default__max_by(value, ordering, tie_break, over) -%}
    {%- set ranked = twyman.array_of([ordering, tie_break, value]) -%}
    {{ twyman.element(
        '(max(case when ' ~ ordering ~ ' is not null then ' ~ ranked ~ ' end) ' ~ over ~ ')', 3
    ) }}
{%- endmacro %}

{% macro count_if(condition) -%}
    {{ adapter.dispatch('count_if', 'twyman')(condition) }}
{%- endmacro %}

{% macro default__count_if(condition) %}count(case when {{ condition }} then 1 end){% endmacro %}

{% macro duckdb__count_if(condition) -%}
    cast(coalesce(count_if({{ condition }}), 0) as bigint)
{%- endmacro %}

{# A key that puts some integers in batches, and an aggregate that counts a batch's distinct ones. #}
{% macro distinct_in_batches(integer) %}
    {{ return(adapter.dispatch('distinct_in_batches', 'twyman')(integer)) }}
{% endmacro %}

{% macro default__distinct_in_batches(integer) %}{{ return([integer, '1']) }}{% endmacro %}

{# A bit for each of 32 neighbours costs a third as much as `count(distinct)`. #}
{% macro duckdb__distinct_in_batches(integer) %}
    {{ return([integer ~ ' >> 5', 'bit_count(bit_or(1::bigint << (' ~ integer ~ ' & 31)))']) }}
{% endmacro %}

{% macro array_of(expressions) -%}
    {{ adapter.dispatch('array_of', 'twyman')(expressions) }}
{%- endmacro %}

{% macro default__array_of(expressions) %}array[{{ expressions | join(',\n') }}]{% endmacro %}
{% macro spark__array_of(expressions) %}array({{ expressions | join(',\n') }}){% endmacro %}

{# Counted from 1. #}
{% macro element(array, position) -%}
    {{ adapter.dispatch('element', 'twyman')(array, position) }}
{%- endmacro %}

{% macro default__element(array, position) %}{{ array }}[{{ position }}]{% endmacro %}
{% macro spark__element(array, position) %}element_at({{ array }}, {{ position }}){% endmacro %}
