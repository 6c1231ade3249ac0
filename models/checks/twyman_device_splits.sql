{%- set has = twyman.plan().assignments.columns or {} -%}

with

devices as (
    select
        assigned.analysis_key,
        assigned.user_key,
        assignments._device_id is not null
        and min(assignments._variant_key) = max(assignments._variant_key) as has_one_variant
    from {{ ref('twyman_assigned_users') }} as assigned
    inner join {{ ref('twyman_computed_analyses') }} as analyses on assigned.analysis_key = analyses.analysis_key
    inner join {{ ref('twyman_users') }} as users on assigned.user_key = users.user_key
    inner join {{ ref('twyman_stg_assignments') }} as assignments
        on users.user_id = assignments.user_id and analyses.experiment_key = assignments._experiment_key
    where
        assigned.is_in_two_variants
        and assignments._reason is null
        and assignments._assigned_us >= analyses.starts_us
        and assignments._assigned_us < analyses.ends_us
        and {{ 'true' if 'anonymous_id' in has else 'false' }}
    group by assigned.analysis_key, assigned.user_key, assignments._device_id
),

explained as (
    select analysis_key from devices
    group by analysis_key, user_key
    having bool_and(has_one_variant)
)

select
    analysis_key,
    count(*) as users
from explained
group by 1
