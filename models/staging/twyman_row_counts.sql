{%- set plan = twyman.plan() -%}
{%- set repeat = 'duplicate' if 'event_id' in plan.events.columns else 'used_but_identical' -%}

with

outcomes as (
    select
        'events' as source_name,
        _reason as reason,
        count(*) as row_count,
        min(case when _reason is not null then coalesce(_problem_detail, event_name) end) as example
    from {{ ref('twyman_source_events') }}
    group by 2

    union all

    -- Each repeat moves one row out of the used ones.
    select
        'events',
        moves.reason,
        sum(moves.change),
        min(case when moves.change > 0 then repeats.event_name end)
    from {{ ref('twyman_repeated_events') }} as repeats
    cross join (values (null, -1), ('{{ repeat }}', 1)) as moves (reason, change)
    where repeats._repeat_number > 1
    group by 2

    union all

    select
        'assignments',
        _reason,
        count(*),
        min(case _reason
            when 'unknown_experiment' then experiment_id
            when 'unknown_variant' then variant
            else _problem_detail
        end)
    from {{ ref('twyman_stg_assignments') }}
    group by 2

    union all

    select
        source_name,
        coalesce(_reason, case when _is_identical then 'used_but_identical' end),
        count(*),
        min(_problem_detail)
    from {{ ref('twyman_stg_facts') }}
    group by 1, 2

    union all

    select
        'identities',
        _reason,
        count(*),
        min(_problem_detail)
    from {{ ref('twyman_stg_identities') }}
    group by 2
)

select
    source_name,
    coalesce(reason, 'used') as outcome,
    cast(sum(row_count) as bigint) as row_count,
    min(example) as example
from outcomes
group by 1, 2
