{# What the Python package compiled from the definitions. Empty until twyman_plan is built. #}
{% macro plan() %}
    {% set relation = ref('twyman_plan') %}
    {% if execute and load_relation(relation) %}
        {{ return(fromjson(run_query('select for_models from ' ~ relation)[0][0])) }}
    {% endif %}
    {{ return({
        'constants': {}, 'literal_tables': {}, 'daily': {}, 'diagnostics': {},
        'events': {}, 'assignments': {}, 'identities': {}, 'facts': {},
    }) }}
{% endmacro %}

{# A later model as the last run left it, or none. A ref() would make the DAG a cycle. #}
{% macro as_last_left(name) %}
    {% if not execute %}{{ return(none) }}{% endif %}
    {% set node = graph.nodes['model.twyman.' ~ name] %}
    {{ return(adapter.get_relation(node.database, node.schema, node.alias)) }}
{% endmacro %}

{# A Python model that raised would print a traceback, so it returns its message instead. #}
{% macro stop_on_error() %}
    {% if execute %}
        {% for row in run_query('select error from ' ~ this ~ ' where error is not null') %}
            {{ exceptions.raise_compiler_error('Twyman stopped: ' ~ row[0]) }}
        {% endfor %}
    {% endif %}
{% endmacro %}

{# Bare names are ours to take only in our own project. #}
{% macro public_name(name) %}
    {{ return(name if project_name == 'twyman' else 'twyman_' ~ name) }}
{% endmacro %}

{# Each item with a comma after it, to stand in the middle of a select list. #}
{% macro listed(columns, prefix='') -%}
    {% for column in columns %}{{ prefix }}{{ column }}, {% endfor %}
{%- endmacro %}
