{% macro require_known_format(history, plan) %}
    {% if history and plan.constants.history_format %}
        {% set stored = run_query('select coalesce(max(format_version), 0) from ' ~ history)[0][0] %}
        {% if stored > plan.constants.history_format %}
            {{ exceptions.raise_compiler_error(
                'Twyman stopped: the history has format ' ~ stored ~ ', from a later Twyman. Upgrade.'
            ) }}
        {% endif %}
    {% endif %}
{% endmacro %}

{# A host project's configuration outranks ours. Some of it we can follow, and the rest we refuse. #}
{% macro require_safe_config() %}
    {% if not execute %}{{ return('') }}{% endif %}
    {% set given = graph.nodes['model.twyman.twyman_history'].config %}
    {% set appends = given.materialized == 'incremental' and given.full_refresh is false %}
    {% set swaps = given.materialized in ('table', 'incremental') and target.type != 'spark' %}
    {% set overwrites = given.materialized == 'incremental' and (
        given.incremental_strategy != 'append' or given.on_schema_change == 'ignore'
    ) %}
    {% set plan_piles_up = graph.nodes['model.twyman.twyman_request'].config.materialized == 'incremental' %}
    {% if overwrites or plan_piles_up or not (appends or swaps) %}
        {{ exceptions.raise_compiler_error(
            "Twyman stopped: your dbt_project.yml sets materialized, full_refresh, incremental_strategy"
            ~ " or on_schema_change for Twyman's models too, which would damage its history. Move that"
            ~ " setting under your own project's name."
        ) }}
    {% endif %}
{% endmacro %}

{# The demo's runs leave the history as soon as a real one enters it. #}
{% macro forget_demo() %}
    {% if not twyman.plan().constants.is_demo and is_incremental() and target.type == 'duckdb' and not flags.EMPTY %}
        delete from {{ this }} where run_id in (select run_id from {{ this }} where is_demo)
    {% endif %}
{% endmacro %}

{# Nulls for the columns that only earlier releases wrote, since Spark inserts into every column. #}
{% macro retired_columns(findings) -%}
    {%- if is_incremental() -%}
        {%- set written = ['run_id'] + adapter.get_columns_in_relation(findings) | map(attribute='name') | list -%}
        {%- for column in adapter.get_columns_in_relation(this) if column.name not in written -%}
            cast(null as {{ column.dtype }}) as {{ column.name }},
        {% endfor -%}
    {%- endif -%}
{%- endmacro %}

{# This model's rows and a new run's, which has the columns of `findings`. Either may lack some. #}
{% macro with_earlier_runs(new_run, findings) -%}
    {%- set old = adapter.get_columns_in_relation(this) | map(attribute='name') | list -%}
    {%- set new = ['run_id'] + adapter.get_columns_in_relation(findings) | map(attribute='name') | list -%}
    {%- for rows, present in ((this, old), (new_run, new)) %}
        select
            {% for name in (old + new) | unique -%}
                {{ name if name in present else 'null' }} as {{ name }}{{ ',' if not loop.last }}
            {% endfor -%}
        from {{ rows }}
        {{ 'union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}
