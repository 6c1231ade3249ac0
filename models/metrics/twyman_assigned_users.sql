{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}
{%- set analyses = ref('twyman_analyses') -%}
{%- set assignments = ref('twyman_stg_assignments') -%}

with

enrolled as (
    select
        analysis_key,
        user_id,
        count(*) as assignment_rows,
        min(_assigned_us) as first_assigned_us,
        min(case when _assigned_us >= starts_us then _assigned_us end) as first_inside_us,
        min(case when _assigned_us >= starts_us then _variant_key end) as lowest_variant_key,
        max(case when _assigned_us >= starts_us then _variant_key end) as highest_variant_key,
        -- Packing the variant under the time picks the latest, and breaks ties the same way always.
        min(case when _assigned_us < starts_us then (starts_us - _assigned_us) * 64 + _variant_key end)
        % 64 as carried_variant_key
    from {{ assignments }} as assignments
    inner join {{ analyses }} as analyses on assignments._experiment_key = analyses.experiment_key
    where _reason is null and _assigned_us < ends_us and starts_us < {{ plan.constants.as_of_us }}
    group by analysis_key, user_id
),

-- A user in two variants keeps the first. Always giving ties to one variant would bias the split.
first_variants as (
    select
        enrolled.analysis_key,
        enrolled.user_id,
        _variant_key as variant_key,
        row_number() over (
            partition by enrolled.analysis_key, enrolled.user_id
            order by md5(enrolled.user_id || ':' || variant)
        ) as draw
    from enrolled
    inner join {{ analyses }} as analyses on enrolled.analysis_key = analyses.analysis_key
    inner join {{ assignments }} as assignments
        on analyses.experiment_key = assignments._experiment_key
        and enrolled.user_id = assignments.user_id
        and enrolled.first_inside_us = assignments._assigned_us
    where lowest_variant_key <> highest_variant_key and _reason is null
),

rosters as (
    select
        analysis_key,
        count(first_inside_us) = 0 as was_drawn_before
    from enrolled
    group by analysis_key
)

select
    enrolled.analysis_key,
    user_key,
    assignment_rows,
    first_assigned_us,
    coalesce(first_inside_us, starts_us) as assigned_us,
    cast(coalesce(first_variants.variant_key, lowest_variant_key, carried_variant_key) as int)
        as variant_key,
    first_variants.variant_key is not null as is_in_two_variants,
    first_inside_us is not null or logs_only_changes or (is_first and was_drawn_before)
        as takes_part
from enrolled
inner join {{ ref('twyman_users') }} as users on enrolled.user_id = users.user_id
inner join {{ analyses }} as analyses on enrolled.analysis_key = analyses.analysis_key
inner join rosters on enrolled.analysis_key = rosters.analysis_key
left join first_variants
    on enrolled.analysis_key = first_variants.analysis_key
    and enrolled.user_id = first_variants.user_id
    and first_variants.draw = 1

{% if plan.constants.observes_activity -%}
    union all

    -- An analysis that belongs to no assignment takes each user from their first activity in it.
    select
        analyses.analysis_key,
        visits.user_key,
        1,
        min(greatest(visits.started_us, analyses.starts_us)),
        min(greatest(visits.started_us, analyses.starts_us)),
        0,
        false,
        true
    from ({{ twyman.visits() }}) as visits
    inner join {{ analyses }} as analyses
        on visits.ended_us >= analyses.starts_us and visits.started_us < analyses.ends_us
    where
        analyses.experiment_key is null
        and not exists (
            select 1
            from ({{ twyman.excluded_users('select user_id from ' ~ ref('twyman_users'), plan) }}) as excluded
            inner join {{ ref('twyman_users') }} as users on excluded._excluded_id = users.user_id
            where users.user_key = visits.user_key
        )
    group by 1, 2
{%- endif %}
