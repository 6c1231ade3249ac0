{%- set plan = twyman.plan() -%}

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
        min(greatest(assigned_us, assigned_us + early_by_us)) as start_or_first_us,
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
    analysis_key,
    user_key,
    assignment_rows,
    first_assigned_us,
    coalesce(first_inside_us, start_or_first_us) as assigned_us,
    cast(coalesce(lowest_variant_key, latest_variant_key) as int) as variant_key,
    coalesce(lowest_variant_key <> highest_variant_key, false) as is_in_two_variants
from enrolled
