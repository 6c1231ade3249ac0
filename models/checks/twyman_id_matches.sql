with

spellings as (
    select * from {{ ref('twyman_id_spellings') }}
),

strays as (
    select * from spellings
    where not is_assigned
),

look_alikes as (
    select
        assigned.user_id as assigned_id,
        strays.user_id as source_id,
        case
            when lower(strays.user_id) = lower(assigned.user_id) then 'letter_case'
            when strays.user_id like '%.0%' or assigned.user_id like '%.0%' then 'decimal_point'
            when length(strays.user_id) >= 32 then 'punctuation'
            else 'padding'
        end as spelling
    from strays
    inner join spellings as assigned on strays.plain_id = assigned.plain_id and assigned.is_assigned

    {% for ours, theirs in [('plain_id', 'unprefixed_id'), ('unprefixed_id', 'plain_id')] -%}
        union all

        select
            assigned.user_id as assigned_id,
            strays.user_id as source_id,
            'prefix'
        from strays
        inner join spellings as assigned on strays.{{ theirs }} = assigned.{{ ours }} and assigned.is_assigned
        where strays.plain_id <> assigned.plain_id
    {% endfor %}
),

matches as (
    select
        source_ids.source_name,
        look_alikes.assigned_id as user_id,
        look_alikes.spelling,
        source_ids.first_day_number,
        source_ids.last_day_number
    from look_alikes
    inner join {{ ref('twyman_source_ids') }} as source_ids on look_alikes.source_id = source_ids.user_id

    union all

    select
        source_name,
        user_id,
        'same',
        first_day_number,
        last_day_number
    from {{ ref('twyman_source_ids') }}
)

select
    enrolments.analysis_key,
    matches.source_name,
    matches.spelling,
    matches.first_day_number,
    count(*) as ids
from matches
inner join {{ ref('twyman_users') }} as users on matches.user_id = users.user_id
inner join {{ ref('twyman_enrolments') }} as enrolments on users.user_key = enrolments.user_key
-- A spelling that ended before the user's assignment costs no outcome.
where matches.spelling = 'same' or matches.last_day_number >= {{ twyman.day_number('enrolments.assigned_us') }}
group by 1, 2, 3, 4
