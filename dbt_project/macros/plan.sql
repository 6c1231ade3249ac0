{# What the Python package compiled from the definitions. Empty until twyman_plan is built. #}
{% macro plan() %}
    {% set relation = ref('twyman_plan') %}
    {#- `twyman explain` brings a plan of its own. -#}
    {% if execute and env_var('TWYMAN_EXPLAINED_PLAN', '') %}
        {{ return(fromjson(env_var('TWYMAN_EXPLAINED_PLAN'))) }}
    {% elif execute and load_relation(relation) %}
        {{ return(fromjson(run_query('select for_models from ' ~ relation.render())[0][0])) }}
    {% endif %}
    {{ return({
        'constants': {}, 'literal_tables': {}, 'daily': {}, 'diagnostics': {},
        'events': {}, 'assignments': {}, 'identities': {}, 'facts': {},
    }) }}
{% endmacro %}

{# The plan, with a null for each metric's SQL that has failed on some row. #}
{% macro tried_plan() %}
    {% set plan, trials = twyman.plan(), ref('twyman_trials') %}
    {% if execute and not plan.constants.is_explained and load_relation(trials) %}
        {% do plan.update(fromjson(run_query('select for_models from ' ~ trials.render())[0][0])) %}
    {% endif %}
    {{ return(plan) }}
{% endmacro %}

{# A later model as the last run left it, or none. A ref() would make the DAG a cycle. #}
{% macro as_last_left(name) %}
    {% if not execute %}{{ return(none) }}{% endif %}
    {% set node = graph.nodes['model.twyman.' ~ name] %}
    {{ return(adapter.get_relation(node.database, node.schema, node.alias)) }}
{% endmacro %}

{# Python models cannot read vars, so this carries them: in hexadecimal, which no quoting alters. #}
{% macro request() -%}
    {%- set definitions = var('twyman', none) -%}
    {%- set relations = {} -%}
    {%- if definitions is mapping and definitions.sources is mapping -%}
        {%- for name, source in definitions.sources | items if source is mapping and source.model -%}
            {#- dbt warns when a package reaches the root project's model without naming that project. -#}
            {%- set package, _, model_name = (source.model | string).rpartition('.') -%}
            {%- do relations.update({name: ref(package or project_name, model_name) | string}) -%}
        {%- endfor -%}
    {%- endif -%}
    '{{ toyaml({
        'definitions': definitions,
        'relations': relations,
        'is_dry_run': flags.EMPTY is true,
        'is_full_refresh': flags.FULL_REFRESH is true,
        'is_own_project': project_name == 'twyman',
        'project_dir': invocation_args_dict.project_dir | string,
        'config_path': env_var('TWYMAN_CONFIG', ''),
        'as_of': env_var('TWYMAN_AS_OF', '') or var('twyman_as_of', '') | string,
        'experiments': fromyaml(env_var('TWYMAN_EXPERIMENTS', '[]')) or var('twyman_experiments', []),
        'accepted_losses':
            fromyaml(env_var('TWYMAN_ACCEPT_DATA_LOSS', '[]')) or var('twyman_accept_data_loss', []),
    }).encode().hex() }}'
{%- endmacro %}

{# `dbt retry` starts at the model that failed, so the plan must fetch mended vars itself. #}
{% macro renew_request() -%}
    {%- set request = twyman.request() -%}
    {%- if execute and load_relation(ref('twyman_request')).is_table -%}
        update {{ ref('twyman_request').render() }} set request = {{ request }}
    {%- endif -%}
{%- endmacro %}

{# A Python model that raised would print a traceback, so it returns its message instead. #}
{% macro stop_on_error() %}
    {% if execute %}
        {% set advice = '\n\nThen use dbt build: dbt retry would not read the sources again.'
            if model.name == 'twyman_input_contract' else '' %}
        {% for row in run_query('select error from ' ~ this ~ ' where error is not null') %}
            {{ exceptions.raise_compiler_error('Twyman stopped: ' ~ row[0] ~ advice) }}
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
