{# Any number of doubles, for the middle of a select list. Postgres allows only 1,664 columns. #}
{% macro packed(expressions, name) -%}
    {%- if target.type == 'postgres' -%}
        cast({{ twyman.array_of(expressions) }} as double precision[]) as {{ name }},
    {%- else -%}
        {% for expression in expressions %}{{ expression }} as {{ name }}_{{ loop.index }},
        {% endfor -%}
    {%- endif -%}
{%- endmacro %}

{# One of them, counted from 1. #}
{% macro unpacked(name, position) -%}
    {{ name ~ ('[%d]' if target.type == 'postgres' else '_%d') % position }}
{%- endmacro %}
