{# A result table: the latest run's rows, with the columns that the model's contract lists. #}
{% macro published(table_name) -%}
    {%- set history = ref('twyman_history') -%}
    select {{ model.columns | join(', ') }}
    from {{ history }}
    where table_name = '{{ table_name }}' and run_id = (select max(run_id) from {{ history }})
{%- endmacro %}
