with

timed_rows as (
    select
        'events' as source_name,
        user_id,
        occurred_at,
        _is_anonymous
    from {{ ref('twyman_source_events') }}
    where _reason is null

    union all

    select
        source_name,
        user_id,
        occurred_at,
        _is_anonymous
    from {{ ref('twyman_stg_facts') }}
    where _reason is null and user_id is not null
)

select
    source_name,
    user_id,
    -- A dimension table's rows hold for all days.
    coalesce({{ twyman.day_number(twyman.to_micros('min(occurred_at)')) }}, 0) as first_day_number,
    coalesce({{ twyman.day_number(twyman.to_micros('max(occurred_at)')) }}, 1000000) as last_day_number,
    bool_and(_is_anonymous) as is_anonymous
from timed_rows
group by 1, 2
