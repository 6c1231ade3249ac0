{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}

-- In hexadecimal, which no quoting alters.
select
    {{ twyman.text("''") }} as table_name,
    '{{ twyman.assignments_rows({}, plan).encode().hex() }}' as query

{% for table in plan.tables -%}
    union all

    select
        '{{ table.name }}',
        '{{ twyman[table.kind ~ "_rows"](table.spec, plan).encode().hex() }}'
{% endfor %}
