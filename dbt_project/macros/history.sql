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

{# Release 0.1 quoted a bad row as `file, cells`. Its runs are those without an `entry_signature`. #}
{% macro scrub_examples() %}
    {% set quotes_a_cell -%}
        (
            (table_name = 'inputs' and example like '%, %')
            or (check_name = 'input_contract' and message like '% For example: %, %')
        )
        and run_id not in (select run_id from {{ this }} where entry_signature is not null)
    {%- endset %}
    {% set scrubbed = {
        'example': 'null', 'message': "substr(message, 1, position(' For example: ' in message) - 1)",
    } %}
    {% if target.type != 'spark' %}
        update {{ this }}
        set example = {{ scrubbed.example }}, message = {{ scrubbed.message }}
        where {{ quotes_a_cell }}
    {% elif execute and run_query('select 1 from ' ~ this ~ ' where ' ~ quotes_a_cell ~ ' limit 1') %}
        {% do twyman.rewrite_history(scrubbed, quotes_a_cell) %}
    {% endif %}
{% endmacro %}

{# Plain Spark tables cannot be updated, so a whole copy takes the table's place. #}
{% macro rewrite_history(changes, condition) %}
    {% set copy = twyman.history_copy() %}
    {% set rows %}
        select
            {% for name in adapter.get_columns_in_relation(this) | map(attribute='name') -%}
                {% if name in changes -%}
                    case when {{ condition }} then {{ changes[name] }} else {{ name }} end as
                {% endif %}{{ adapter.quote(name) }}{{ ',' if not loop.last }}
            {% endfor -%}
        from {{ this }}
    {% endset %}
    {% do run_query('drop table if exists ' ~ copy) %}
    {% do run_query(create_table_as(false, copy, rows)) %}
    {% do run_query('drop table ' ~ this) %}
    {% do run_query('alter table ' ~ copy ~ ' rename to ' ~ this) %}
{% endmacro %}

{# For a run that was killed after the drop above. #}
{% macro finish_rewrite() %}
    {% if execute and target.type == 'spark' and not twyman.as_last_left('twyman_history') %}
        {% set copy = load_relation(twyman.history_copy()) %}
        {% if copy %}{% do adapter.rename_relation(copy, twyman.history_copy(suffix='')) %}{% endif %}
    {% endif %}
{% endmacro %}

{% macro history_copy(suffix='__scrubbed') %}
    {% set node = graph.nodes['model.twyman.twyman_history'] %}
    {{ return(api.Relation.create(schema=node.schema, identifier=node.alias ~ suffix, type='table')) }}
{% endmacro %}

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
