{# dbt's own float type has 32 bits on some engines. #}
{% macro double(expression) -%}
    cast({{ expression }} as {{ adapter.dispatch('double_type', 'twyman')() }})
{%- endmacro %}

{% macro default__double_type() %}double precision{% endmacro %}
{% macro spark__double_type() %}double{% endmacro %}

{% macro text(expression) -%}
    cast({{ expression }} as {{ dbt.type_string() }})
{%- endmacro %}

{# How many whole units fit; engines disagree on what dividing integers means. #}
{% macro whole(expression, unit) -%}
    cast(floor({{ twyman.double(expression) }} / {{ unit }}) as bigint)
{%- endmacro %}

{# NaN sorts above infinity on every engine. #}
{% macro is_finite(expression) -%}
    abs({{ expression }}) < {{ twyman.double("'infinity'") }}
{%- endmacro %}
