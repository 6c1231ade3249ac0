{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.tried_plan() -%}
{%- do twyman.activity_relations() -%}
{%- do ref('twyman_stg_assignments') -%}
{%- set measures = plan.tables | map(attribute='measures') | map('list') | sum(start=[]) %}

-- This sets the types. Through it, Postgres drops this view along with the last run's users, and so
-- lets the activity tables change their columns.
select
    {{ twyman.text("''") }} as table_name,
    {% for name in measures -%}
        {{ twyman.double('null') }} as {{ name }},
    {% endfor -%}
    0 as only_analysis_key,
    user_key,
    user_key as since_us,
    user_key as until_us,
    user_key as settled_us
from {{ ref('twyman_users') }}
where false

{% for table in plan.tables -%}{% for spec in [table.spec] + table.slotted -%}
    union all

    select
        '{{ table.name }}' as table_name,
        {% for name in measures -%}
            {{ twyman.double(table.measures.get(name, 'null')) }} as {{ name }},
        {% endfor -%}
        {{ '_experiment_key' if table.kind == 'assignments' else 0 }} as only_analysis_key,
        {{ '_owner_key' if spec.slots else 'user_key' }} as user_key,
        since_us,
        until_us,
        settled_us
    from ({{ twyman[table.kind ~ '_rows'](spec, plan) }}) as timed
    where {% for condition in table.conditions %}({{ condition }}) or {% endfor %}false
{% endfor %}{% endfor %}
