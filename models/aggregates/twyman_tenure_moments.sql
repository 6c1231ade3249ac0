{%- set plan = twyman.plan() -%}

with

days as (
    select
        {{ twyman.daily_columns(plan) }}
        user_days.analysis_key,
        user_days.variant_key,
        user_days.day_number,
        {{ twyman.day_of('exposed_us', plan) }} as exposure_day_number
    from {{ ref('twyman_user_days') }} as user_days
    left join {{ ref('twyman_cutoffs') }} as cutoffs
        on user_days.analysis_key = cutoffs.analysis_key
)

select
    analysis_key,
    variant_key,
    exposure_day_number,
    day_number,
    {{ twyman.term_sums(plan.daily.terms) }} as sums
from days
group by 1, 2, 3, 4
