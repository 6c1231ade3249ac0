{%- set plan = twyman.plan() -%}
{%- set units = ref('twyman_units') -%}

with

assigned as (
    {% if plan.designs -%}
        select
            assigned.*,
            coalesce(phase_key, 0) as phase_key,
            cut_us,
            coalesce(is_first_in_unit, true) as is_first_in_unit,
            coalesce(has_two_variants, false) as has_two_variants,
            coalesce(is_moved_by_ramp, false) as is_moved_by_ramp
        from {{ ref('twyman_assigned_users') }} as assigned
        left join {{ units }} as units
            on assigned.analysis_key = units.analysis_key and assigned.user_key = units.user_key
    {%- else -%}
        select
            *,
            0 as phase_key,
            cast(null as bigint) as cut_us,
            true as is_first_in_unit,
            false as has_two_variants,
            false as is_moved_by_ramp
        from {{ ref('twyman_assigned_users') }}
    {%- endif %}
)

select
    analysis_key,
    variant_key,
    {{ twyman.day_of('assigned_us', plan) }} as day_number,
    phase_key,
    coalesce(max(cut_us), 0) as cut_us,
    {{ twyman.count_if('takes_part') }} as users,
    {{ twyman.count_if('takes_part and is_first_in_unit') }} as units,
    {{ twyman.count_if('not takes_part') }} as users_assigned_earlier,
    {{ twyman.count_if('is_in_two_variants and not is_moved_by_ramp') }} as users_in_two_variants,
    {{ twyman.count_if('is_first_in_unit and has_two_variants') }} as units_in_two_variants,
    {{ twyman.count_if('is_moved_by_ramp') }} as users_moved,
    {{ twyman.count_if('takes_part and assignment_rows > 1') }} as users_with_repeats
from assigned
group by 1, 2, 3, 4
