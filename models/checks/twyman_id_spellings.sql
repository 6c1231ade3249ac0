with

mentions as (
    select
        user_id,
        false as is_assigned,
        source_name = 'events' as has_events
    from {{ ref('twyman_source_ids') }}

    union all

    select
        user_id,
        true,
        false
    from {{ ref('twyman_stg_assignments') }}
    where user_id is not null and coalesce(_reason, '') <> 'after_as_of'
),

ids as (
    select
        user_id,
        bool_or(is_assigned) as is_assigned,
        bool_or(has_events) as has_events,
        regexp_replace(regexp_replace(lower(trim(user_id)), '[.]0+$', ''), '^0+', '') as tidy_id
    from mentions
    group by user_id
),

-- Only UUIDs lose their dashes: 1-23 and 12-3 differ.
plain_ids as (
    select
        *,
        case
            when length(user_id) >= 32 then regexp_replace(translate(tidy_id, '-{}', ''), '^0+', '')
            else tidy_id
        end as plain_id
    from ids
)

select
    user_id,
    is_assigned,
    has_events,
    plain_id,
    regexp_replace(plain_id, '^[$]?[a-z]+[-_:|]', '') as unprefixed_id,
    case
        when user_id like '%@%' then 'address'
        when length(user_id) >= 32 then 'length ' || {{ twyman.text('length(user_id)') }}
        when regexp_replace(tidy_id, '^[a-z]*[-_:]?[0-9]+$', '') = ''
            then 'number after ' || regexp_replace(tidy_id, '[0-9]+$', '')
        else 'other'
    end as form
from plain_ids
