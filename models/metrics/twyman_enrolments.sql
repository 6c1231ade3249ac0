{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}

with

analyses as (
    {{ plan.literal_tables.analyses }}
),

assignments as (
    select
        analyses.analysis_key,
        users.user_key,
        assignments._variant_key as variant_key,
        assignments._assigned_us as assigned_us,
        analyses.starts_us - assignments._assigned_us as early_by_us
    from {{ ref('twyman_stg_assignments') }} as assignments
    inner join analyses on assignments._experiment_key = analyses.experiment_key
    inner join {{ ref('twyman_users') }} as users on assignments.user_id = users.user_id
    where
        assignments._reason is null
        and assignments._assigned_us < analyses.ends_us
        and analyses.starts_us < {{ plan.constants.as_of_us }}
),

enrolled as (
    select
        analysis_key,
        user_key,
        count(*) as assignment_rows,
        min(assigned_us) as first_assigned_us,
        min(case when early_by_us <= 0 then assigned_us end) as first_inside_us,
        min(case when early_by_us <= 0 then variant_key end) as lowest_variant_key,
        max(case when early_by_us <= 0 then variant_key end) as highest_variant_key,
        -- Packing the variant under the time picks the latest, and breaks ties the same way always.
        min(case when early_by_us > 0 then early_by_us * 64 + variant_key end) % 64
            as latest_variant_key
    from assignments
    group by analysis_key, user_key
)

select
    enrolled.analysis_key,
    user_key,
    assignment_rows,
    first_assigned_us,
    coalesce(first_inside_us, analyses.starts_us) as assigned_us,
    cast(coalesce(lowest_variant_key, latest_variant_key) as int) as variant_key,
    coalesce(lowest_variant_key <> highest_variant_key, false) as is_in_two_variants
from enrolled
inner join analyses on enrolled.analysis_key = analyses.analysis_key
where first_inside_us is not null or analyses.carries_over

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
        false
    from ({{ twyman.visits() }}) as visits
    inner join analyses
        on visits.ended_us >= analyses.starts_us and visits.started_us < analyses.ends_us
    where analyses.experiment_key is null
    group by 1, 2
{%- endif %}
