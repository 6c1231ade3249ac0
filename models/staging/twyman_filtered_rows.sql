{%- set plan = twyman.plan() -%}
{%- set filtered -%}
    {% for table in [plan.events, plan.assignments, plan.identities, plan.facts] if table.filtered_sql -%}
        {{ table.filtered_sql }}
        union all
    {% endfor -%}
    select
        {{ twyman.text('null') }} as source_name,
        false as is_undecided,
        {{ twyman.text('null') }} as user_id,
        {{ twyman.text('null') }} as anonymous_id,
        {{ twyman.from_micros('0') }} as occurred_at,
        {{ twyman.text('null') }} as _twyman_file
    where false
{%- endset -%}

select
    source_name,
    case
        when not is_undecided then 'excluded_by_where'
        when occurred_at >= {{ plan.constants.as_of }} then 'after_as_of'
        else 'where_is_null'
    end as outcome,
    {{ twyman.day_number(twyman.to_micros('occurred_at')) }} as day_number,
    _user_id as user_id,
    count(*) as row_count
from ({{ twyman.identified(filtered, plan) }}) as filtered
group by 1, 2, 3, 4
