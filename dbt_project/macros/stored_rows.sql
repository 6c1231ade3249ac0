{# Each run's rows. A reused experiment's rows are stored once, by the run that computed them.
   `render` keeps `dbt build --empty` from leaving the views blank. #}
{% macro rows_by_run(columns, where) -%}
    {%- set history = ref('twyman_history').render() -%}
    select {{ twyman.listed(columns, 'stored.') }} stored.run_id
    from {{ history }} as stored
    where not stored.is_reusable and {{ where }}

    union all

    select {{ twyman.listed(columns, 'stored.') }} listed.run_id
    from {{ history }} as stored
    inner join {{ history }} as listed
        on stored.experiment_id = listed.experiment_id
        and stored.run_id = coalesce(listed.computed_in_run, listed.run_id)
    where stored.is_reusable and listed.table_name = 'experiments' and {{ where }}
{%- endmacro %}

{# A result table: the latest run's rows, with the columns that the model's contract lists. #}
{% macro published(table_name) -%}
    select {{ model.columns | join(', ') }}
    from ({{ twyman.rows_by_run(model.columns, "stored.table_name = '" ~ table_name ~ "'") }}) as runs
    where run_id = (select max(run_id) from {{ ref('twyman_history').render() }})
{%- endmacro %}

{# One table's rows in the history as the last run left it. A column that it lacks is null. #}
{% macro stored_rows(table_name, columns) -%}
    {%- set history = twyman.as_last_left('twyman_history') -%}
    {%- set present = adapter.get_columns_in_relation(history) | map(attribute='name') | list
        if history else [] -%}
    select
        {% for name, type in columns.items() -%}
            {{ name if name in present else 'cast(null as ' ~ type ~ ')' }} as {{ name }}
            {{- ',' if not loop.last }}
        {% endfor -%}
    {% if history -%}
        from {{ history }} where table_name = '{{ table_name }}'
    {%- else -%}
        from (select 1 as one) as nothing_stored where false
    {%- endif %}
{%- endmacro %}
