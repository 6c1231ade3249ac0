{%- set plan = twyman.plan() -%}
{%- set columns = ['user_id'] + twyman.event_columns(plan) -%}
{%- set events -%}
    (
        select *, {{ twyman.event_hash(plan) }} as _hash
        from {{ ref('twyman_source_events') }}
        where _reason is null
    )
{%- endset -%}

with

-- One aggregate over hashes finds the few rows that are worth ranking by their real values.
repeated_hashes as (
    select _hash
    from {{ events }} as events
    where _hash is not null
    group by _hash
    having count(*) > 1
)

select
    {{ twyman.listed(columns, 'events.') }}
    events._unreadable,
    events._hash,
    row_number() over (
        partition by {{ 'event_id' if 'event_id' in plan.events.columns else twyman.as_texts(columns) | join(', ') }}
        order by
            _unreadable nulls first,
            {{ 'received_at nulls last,' if 'received_at' in plan.events.columns }}
            {{ twyman.listed(['occurred_at', 'user_id', 'event_name', 'value nulls last']) }}
            {{ twyman.hash_of(columns) }}
    ) as _repeat_number
from {{ events }} as events
inner join repeated_hashes on events._hash = repeated_hashes._hash
