{# Every time that a user did anything, in the events or in a fact table. #}
{% macro all_activity() -%}
    {%- set relations = twyman.activity_relations() -%}
    select user_key, occurred_us as since_us from {{ relations.observations }}
    union all
    select users.user_key, facts._occurred_us
    from {{ relations.facts }} as facts
    inner join {{ relations.users }} as users on facts.user_id = users.user_id
    where facts._reason is null
{%- endmacro %}

{# One source's rows out of the stacked fact tables, under their own column names. #}
{% macro fact_rows(relation) -%}
    select {{ twyman.listed(relation.columns) }} _occurred_us, user_id as _user_id
    from {{ twyman.activity_relations().facts }} as stacked
    where source_name = {{ relation.source }} and _reason is null
{%- endmacro %}
