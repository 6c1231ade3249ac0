{%- set plan = twyman.plan() -%}

select
    enrolments.analysis_key,
    enrolments.variant_key,
    {{ twyman.day_of('enrolments.assigned_us', plan) }} as day_number,
    {{ twyman.count_if('not enrolments.is_in_two_variants') }} as users,
    {{ twyman.count_if('enrolments.is_in_two_variants') }} as users_in_two_variants,
    {{ twyman.count_if('enrolments.assignment_rows > 1') }} as users_with_repeats
from {{ ref('twyman_enrolments') }} as enrolments
group by 1, 2, 3
