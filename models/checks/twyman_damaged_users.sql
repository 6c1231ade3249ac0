with

damaged as (
    select
        enrolments.analysis_key,
        enrolments.variant_key,
        enrolments.user_key,
        tallies.source_name,
        tallies.outcome,
        tallies.unreadable_columns,
        tallies.event_name,
        -- A row without a time may be from any day, and an assignment counts whenever it was made.
        min(coalesce(tallies.day_number, 0)) as first_day_number
    from {{ ref('twyman_row_tallies') }} as tallies
    inner join {{ ref('twyman_users') }} as users on tallies.user_id = users.user_id
    inner join {{ ref('twyman_enrolments') }} as enrolments on users.user_key = enrolments.user_key
    where
        tallies.outcome in ('used_in_part', 'unreadable_value', 'missing_time', 'where_is_null')
        and (
            tallies.day_number is null
            or tallies.source_name = 'assignments'
            or tallies.day_number >= {{ twyman.day_number('enrolments.assigned_us') }}
        )
    group by 1, 2, 3, 4, 5, 6, 7
)

select
    analysis_key,
    variant_key,
    source_name,
    outcome,
    unreadable_columns,
    event_name,
    first_day_number,
    count(*) as users
from damaged
group by 1, 2, 3, 4, 5, 6, 7
