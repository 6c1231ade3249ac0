{%- set plan = twyman.plan() -%}
{%- set columns = ['occurred_at', 'event_id', 'anonymous_id'] + plan.facts.carried | list -%}
{%- set kinds = plan.facts.columns or {} -%}

with

facts as (
    select
        source_name,
        _user_id as user_id,
        {{ twyman.listed(columns) }}
        is_dimension,
        case when is_dimension then _user_id else event_id end as row_id,
        _is_date,
        _problem_detail,
        _unreadable,
        identified.user_id is null as _is_anonymous,
        {{ twyman.hash_of(['_user_id'] + columns) }} as _hash,
        case when is_case then _problem else {{ twyman.reason_to_set_aside(plan) }} end as _reason
    from ({{ twyman.identified(plan.facts.sql, plan, '_is_date') }}) as identified
),

ranked as (
    select
        *,
        row_number() over (
            partition by
                -- Without an id, a row repeats another only if every column does.
                {% for column in ['user_id'] + columns | reject('eq', 'event_id') | list -%}
                    case when row_id is null then {{ twyman.text(column) if kinds.get(column) == 'other' else column }} end,
                {% endfor -%}
                source_name, _reason, row_id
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
    repeat_number > 1 and row_id is null as _is_identical,
    case
        when _reason is not null or repeat_number = 1 or row_id is null then _reason
        when is_dimension then 'repeated_key'
        else 'duplicate'
    end as _reason
from ranked
