{# Every session, and every row of a fact table as a visit of its own. #}
{% macro visits() -%}
    {%- set relations = twyman.activity_relations() -%}
    select 'events' as source_name, user_key, started_us, ended_us, events from {{ relations.sessions }}
    union all
    select facts.source_name, known.user_key, facts._occurred_us as started_us, facts._occurred_us as ended_us, 1
    from {{ relations.facts }} as facts
    inner join {{ relations.users }} as known on facts.user_id = known.user_id
    where facts._reason is null and facts._occurred_us is not null
{%- endmacro %}

{# One source's rows out of the stacked fact tables, under their own column names. #}
{% macro fact_rows(relation) -%}
    select {{ twyman.listed(relation.columns) }} _occurred_us, _is_date, user_id as _user_id
    from {{ twyman.activity_relations().facts }} as stacked
    where source_name = {{ relation.source }} and _reason is null
{%- endmacro %}
