{%- set plan = twyman.plan() -%}
{%- set no_text = twyman.text('null') -%}
{%- set day_number = twyman.day_number(twyman.to_micros('occurred_at')) -%}

with

tallies as (
    select
        'events' as source_name,
        _reason as reason,
        _unreadable as unreadable_columns,
        event_name,
        {{ day_number }} as day_number,
        case when _problem_detail is not null then user_id end as user_id,
        count(*) as row_count,
        min(_problem_detail) as place
    from {{ ref('twyman_source_events') }}
    group by 1, 2, 3, 4, 5, 6

    union all

    -- Each repeat moves one row out of the used ones.
    select
        'events',
        moves.reason,
        repeats._unreadable,
        repeats.event_name,
        {{ day_number }},
        case when repeats._unreadable is not null then repeats.user_id end,
        sum(moves.change),
        {{ no_text }}
    from {{ ref('twyman_repeated_events') }} as repeats
    cross join (
        values (null, -1), ('{{ 'duplicate' if 'event_id' in plan.events.columns else 'used_but_identical' }}', 1)
    ) as moves (reason, change)
    where repeats._repeat_number > 1
    group by 2, 3, 4, 5, 6

    union all

    select
        'assignments',
        _reason,
        _unreadable,
        {{ no_text }},
        {{ twyman.day_number('_assigned_us') }},
        case when _problem_detail is not null then user_id end,
        count(*),
        min(_problem_detail)
    from {{ ref('twyman_stg_assignments') }}
    group by 2, 3, 5, 6

    union all

    select
        source_name,
        coalesce(_reason, case when _is_identical then 'used_but_identical' end),
        _unreadable,
        {{ no_text }},
        {{ day_number }},
        case when _problem_detail is not null then user_id end,
        count(*),
        min(_problem_detail)
    from {{ ref('twyman_stg_facts') }}
    group by 1, 2, 3, 5, 6

    union all

    select
        source_name,
        outcome,
        {{ no_text }},
        {{ no_text }},
        day_number,
        user_id,
        row_count,
        {{ no_text }}
    from {{ ref('twyman_filtered_rows') }}
)

select
    source_name,
    case
        when reason <> 'used_but_identical' then reason
        when unreadable_columns is not null then 'used_in_part'
        else coalesce(reason, 'used')
    end as outcome,
    unreadable_columns,
    event_name,
    day_number,
    user_id,
    cast(sum(row_count) as bigint) as row_count,
    min(place) as place
from tallies
group by 1, 2, 3, 4, 5, 6
having sum(row_count) > 0
