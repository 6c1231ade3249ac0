{# Rows with the columns that they borrow from dimension tables, matched by `user_key` or an id. #}
{% macro with_attributes(rows, joins, key) -%}
    {%- if joins -%}
        select own.*, {{ twyman.listed(joins[0].columns, 'lent.') | trim | trim(',') }}
        from ({{ twyman.with_attributes(rows, joins[1:], key) }}) as own
        left join (
            select
                {% for name, slot in joins[0].columns | items %}{{ slot }} as {{ name }}, {% endfor %}
                {{ 'user_key' if key == 'user_key' else 'user_id' }} as _key
            from {{ ref('twyman_stg_facts') }} as stacked
            {% if key == 'user_key' -%}
                inner join {{ twyman.activity_relations().users }} as users using (user_id)
            {% endif -%}
            where source_name = {{ joins[0].source }} and _reason is null
        ) as lent on own.{{ key }} = lent._key
    {%- else -%}
        {{ rows }}
    {%- endif -%}
{%- endmacro %}

{# Those of some `user_id`s that `settings.exclude_users` leaves out. Null leaves no one out. #}
{% macro excluded_users(users, plan) -%}
    {%- if plan.dimensions and plan.dimensions.exclusion -%}
        select user_id as _excluded_id
        from ({{ twyman.with_attributes(users, plan.dimensions.joins['settings.exclude_users'], 'user_id') }}) as t
        where {{ plan.dimensions.exclusion }}
    {%- else -%}
        select {{ twyman.text('null') }} as _excluded_id where false
    {%- endif -%}
{%- endmacro %}
