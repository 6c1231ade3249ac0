{#
    A user keeps their key while they only gain new sessions, later than anything built. Any other
    change gives them a new key, higher than any before. So a table of users' rows catches up by
    dropping retired keys and adding what is above its own highest key or after its own latest
    time, and it does so correctly whenever the last run stopped.
#}
{% macro by_user() %}
    {% if target.type == 'spark' %}
        {# Plain Spark tables cannot delete rows. #}
        {{ config(materialized='table') }}
    {% else %}
        {{ config(
            materialized='incremental',
            incremental_strategy='append',
            on_schema_change='sync_all_columns',
            pre_hook='{{ twyman.drop_retired_users() }}',
        ) }}
    {% endif %}
{% endmacro %}

{% macro drop_retired_users() %}
    {% set users = ref('twyman_users') %}
    {% if is_incremental() %}
        delete from {{ this }} as kept
        where not exists (select 1 from {{ users }} as users where users.user_key = kept.user_key)
    {% endif %}
{% endmacro %}

{# Whether a row is missing from this table. Literals let the engine skip whole blocks of others. #}
{% macro is_unbuilt(user_key='user_key', time_us='occurred_us') -%}
    {%- if is_incremental() -%}
        {%- set highest_key, latest_us = twyman.reach_of(this, model.name) -%}
        ({{ user_key }} > {{ highest_key }} or {{ time_us }} > {{ latest_us }})
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}

{# An activity table's highest key and latest time. #}
{% macro reach_of(relation, name) %}
    {% set query %}
        select
            cast(coalesce(max(user_key), 0) as text),
            cast(coalesce(max({{ twyman.activity_times()[name] }}), 0) as text)
        from {{ relation }}
    {% endset %}
    {{ return(run_query(query)[0] | map('int') | list) }}
{% endmacro %}

{% macro activity_times() %}
    {{ return({
        'twyman_events': 'occurred_us',
        'twyman_session_totals': 'ended_us',
        'twyman_page_actions': 'occurred_us',
        'twyman_page_totals': 'occurred_us',
    }) }}
{% endmacro %}

{# What the last run left to build on: its users, its events and the latest time built. Or none. #}
{% macro last_build() %}
    {% set users = twyman.as_last_left('twyman_users') %}
    {% if not users or flags.FULL_REFRESH or target.type == 'spark' %}{{ return(none) }}{% endif %}
    {% set times = [] %}
    {% for name in twyman.activity_times() %}
        {% set relation = twyman.as_last_left(name) %}
        {% if not relation %}{{ return(none) }}{% endif %}
        {% do times.append(twyman.reach_of(relation, name)[1]) %}
    {% endfor %}
    {{ return({
        'users': users, 'events': twyman.as_last_left('twyman_events'), 'until_us': times | max,
    }) }}
{% endmacro %}
