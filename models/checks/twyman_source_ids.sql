with

ids as (
    select
        'events' as source_name,
        user_id,
        earliest_us,
        latest_us,
        is_anonymous
    from {{ ref('twyman_users') }}
    where earliest_us is not null

    union all

    select
        source_name,
        user_id,
        min(_occurred_us),
        max(_occurred_us),
        bool_and(_is_anonymous)
    from {{ ref('twyman_stg_facts') }}
    where _reason is null and user_id is not null
    group by 1, 2
)

select
    source_name,
    user_id,
    -- A dimension table's rows hold for all days.
    coalesce({{ twyman.day_number('earliest_us') }}, 0) as first_day_number,
    coalesce({{ twyman.day_number('latest_us') }}, 1000000) as last_day_number,
    is_anonymous
from ids
