with

spellings as (
    select * from {{ ref('twyman_id_spellings') }}
),

forms as (
    select
        form,
        bool_or(is_assigned) as is_assigned,
        bool_or(has_events) as has_events
    from spellings
    group by form
),

-- Where assigned ids already look alike, as those that tell letter case apart do, others will too.
assigned as (
    select
        count(*) as assigned_ids,
        count(*) - count(distinct plain_id) as look_alike_ids
    from spellings
    where is_assigned
),

-- An id is known if it is assigned or, in a fact table, if it has events.
by_form as (
    select
        source_ids.source_name,
        source_ids.first_day_number,
        spellings.form,
        count(*) as ids,
        {{ twyman.count_if('spellings.is_assigned') }} as ids_assigned,
        {{ twyman.count_if("spellings.is_assigned or (spellings.has_events and source_name <> 'events')") }}
            as ids_known,
        {{ twyman.count_if(
            "not (source_ids.is_anonymous or forms.is_assigned or (forms.has_events and source_name <> 'events'))"
        ) }} as ids_of_unknown_form
    from {{ ref('twyman_source_ids') }} as source_ids
    inner join spellings on source_ids.user_id = spellings.user_id
    inner join forms on spellings.form = forms.form
    where source_ids.last_day_number >= (
        select {{ twyman.day_number('min(assigned_us)') }} from {{ ref('twyman_enrolments') }}
    )
    group by 1, 2, 3
),

-- Names that people choose give many forms, each of them rare.
weighed as (
    select
        *,
        sum(ids) over (partition by source_name, form) * 50 >= sum(ids) over (partition by source_name)
            as is_common_form
    from by_form
)

select
    weighed.source_name,
    weighed.first_day_number,
    cast(sum(weighed.ids) as bigint) as ids,
    cast(sum(weighed.ids_assigned) as bigint) as ids_assigned,
    cast(sum(weighed.ids_known) as bigint) as ids_known,
    cast(sum(case when weighed.is_common_form then weighed.ids_of_unknown_form else 0 end) as bigint)
        as ids_of_another_form,
    min(assigned.assigned_ids) as all_assigned_ids,
    min(assigned.look_alike_ids) as look_alike_ids
from weighed
cross join assigned
group by 1, 2
