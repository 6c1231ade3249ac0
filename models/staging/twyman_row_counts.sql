{%- set plan = twyman.plan() -%}

with

variants as (
    {{ plan.literal_tables.variants }}
),

defined_names as (
    select variant as label from variants
    union distinct
    select experiment_id from variants
),

unknown_names as (
    select
        _reason as outcome,
        case _reason when 'unknown_variant' then variant else experiment_id end as label,
        count(distinct user_id) as users
    from {{ ref('twyman_stg_assignments') }}
    where _reason in ('unknown_variant', 'unknown_experiment')
    group by 1, 2
),

-- A column that was mapped by mistake may hold anything. A name is safe to show if several users
-- share it, if it is close to one in the definitions, or if it is a mere flag.
shown_names as (
    select
        unknown_names.outcome,
        min(unknown_names.label) as label
    from unknown_names
    left join defined_names
        on lower(left(trim(unknown_names.label), 4)) = lower(left(defined_names.label, 4))
        and abs(length(unknown_names.label) - length(defined_names.label)) <= 2
    where
        unknown_names.label not like '%@%'
        and (
            unknown_names.users >= 5
            or defined_names.label is not null
            or length(unknown_names.label) = 1
            or lower(unknown_names.label) in ('true', 'false', 'yes', 'no', 'on', 'off')
        )
    group by 1
),

outcomes as (
    select
        source_name,
        outcome,
        row_count,
        place
    from {{ ref('twyman_row_tallies') }}

    union all

    select
        'identities',
        coalesce(_reason, 'used'),
        1,
        _problem_detail
    from {{ ref('twyman_stg_identities') }}
)

select
    outcomes.source_name,
    outcomes.outcome,
    cast(sum(outcomes.row_count) as bigint) as row_count,
    min(case
        when outcomes.outcome in ('unreadable_value', 'missing_time', 'used_in_part') then outcomes.place
        else shown_names.label
    end) as example
from outcomes
left join shown_names on outcomes.outcome = shown_names.outcome
group by 1, 2
