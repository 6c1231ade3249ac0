{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}
{%- set width = (plan.tables | map(attribute='measures') | map('length') | list + [1]) | max %}

select
    0 as table_key,
    {% for slot in range(1, width + 1) -%}
        {{ twyman.double('null') }} as measure_{{ slot }},
    {% endfor -%}
    user_key,
    occurred_us as since_us,
    occurred_us as until_us,
    occurred_us as settled_us
from {{ ref('twyman_events') }}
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
    where coalesce({% for sql in table.measures.values() %}{{ sql }}, {% endfor %}null) is not null
{% endfor %}
