{# Postgres would plan the next model before it had looked at this new table. #}
{% macro gather_statistics() -%}
    {%- if target.type == 'postgres' and config.get('materialized') in ('table', 'incremental') -%}
        analyze {{ this }}
    {%- endif -%}
{%- endmacro %}
