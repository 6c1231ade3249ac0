{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}
{%- set width = (plan.tables | map(attribute='measures') | map('length') | list + [1]) | max %}

-- This sets the types. Through it, Postgres drops this view along with the last run's users, and so
-- lets the activity tables change their columns.
select
    0 as table_key,
    {% for slot in range(1, width + 1) -%}
        {{ twyman.double('null') }} as measure_{{ slot }},
    {% endfor -%}
    user_key,
    user_key as since_us,
    user_key as until_us,
    user_key as settled_us
from {{ ref('twyman_users') }}
where false

{% for table in plan.tables -%}
    union all

    select
        {{ table.key }},
        {% for slot in range(1, width + 1) -%}
            {{ twyman.double(table.measures.get('measure_' ~ slot, 'null')) }},
        {% endfor -%}
        user_key,
        since_us,
        until_us,
        settled_us
    from ({{ twyman[table.kind ~ '_rows'](table.spec, plan) }}) as timed
    where {% for condition in table.conditions %}({{ condition }}) or {% endfor %}false
{% endfor %}
