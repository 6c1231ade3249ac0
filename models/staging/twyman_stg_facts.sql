{%- set plan = twyman.plan() -%}
{%- set columns = ['occurred_at', 'event_id', 'anonymous_id'] + plan.facts.carried | list -%}
{%- set kinds = plan.facts.columns or {} -%}

with

facts as (
    select
        source_name,
        _user_id as user_id,
        {{ twyman.listed(columns) }}
        _is_date,
        _problem_detail,
        _unreadable,
        identified.user_id is null as _is_anonymous,
        {{ twyman.hash_of(['_user_id'] + columns) }} as _hash,
        case when is_case then _problem else {{ twyman.reason_to_set_aside(plan) }} end as _reason
    from ({{ twyman.identified(plan.facts.sql, plan) }}) as identified
),

ranked as (
    select
        *,
        row_number() over (
            partition by
                -- Without an id, a row repeats another only if every column does.
                {% for column in ['user_id'] + columns | reject('eq', 'event_id') | list -%}
                    case when event_id is null then {{ twyman.text(column) if kinds.get(column) == 'other' else column }} end,
                {% endfor -%}
                source_name, _reason, event_id
            order by _unreadable nulls first, occurred_at, user_id, _hash
        ) as repeat_number
    from facts
)

select
    source_name,
    user_id,
    {{ twyman.listed(columns) }}
    {{ twyman.to_micros('occurred_at') }} as _occurred_us,
    _is_date,
    _problem_detail,
    _unreadable,
    _is_anonymous,
    repeat_number > 1 and event_id is null as _is_identical,
    coalesce(_reason, case when repeat_number > 1 and event_id is not null then 'duplicate' end)
        as _reason
from ranked
