{#
    dbt swaps a Postgres view for a new one and drops the old with `cascade`, which takes other
    people's views and grants with it. This replaces it in place, unless its columns were rearranged.
#}
{% materialization lasting_view, adapter='postgres' %}
    {%- set existing = load_cached_relation(this) -%}
    {%- set view = this.incorporate(type='view') -%}
    {%- set had = adapter.get_columns_in_relation(existing) | map(attribute='name') | list
        if existing else [] -%}

    {{ run_hooks(pre_hooks, inside_transaction=False) }}
    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}
        {% if existing and (not existing.is_view or get_columns_in_query(sql)[:had | length] != had) %}
            {{ get_drop_sql(existing) }};
        {% endif %}
        {{ get_replace_view_sql(view, sql) }}
    {% endcall %}
    {% do apply_grants(view, config.get('grants'), should_revoke=existing is not none) %}
    {% do persist_docs(view, model) %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ run_hooks(post_hooks, inside_transaction=False) }}

    {{ return({'relations': [view]}) }}
{% endmaterialization %}
