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
