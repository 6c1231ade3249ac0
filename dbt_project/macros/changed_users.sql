{#
    A user whose events change gets a new key, higher than any before. So a table of users' rows
    catches up by dropping retired keys and adding those above its own highest, and it does so
    correctly whenever the last run stopped.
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

{# A literal, so that the engine can skip whole blocks of older rows. #}
{% macro is_new_user(user_key='user_key') -%}
    {%- if is_incremental() -%}
        {%- set query = 'select cast(coalesce(max(user_key), 0) as text) from ' ~ this -%}
        {{ user_key }} > {{ run_query(query)[0][0] }}
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}
