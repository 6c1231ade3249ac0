{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() %}

with

running as (
    select
        {% for total in plan.daily.totals -%}
            sum({{ total.name }}) over so_far as {{ total.name }},
        {% endfor -%}
        {{ twyman.listed(plan.daily.attributes) }}
        analysis_key,
        variant_key,
        exposed_us,
        day_number,
        lead(day_number) over (partition by user_key, analysis_key order by day_number)
            as next_day_number
    from {{ ref('twyman_user_days') }}
    window so_far as (
        partition by user_key, analysis_key order by day_number rows unbounded preceding
    )
)

select
    {{ twyman.daily_columns(plan) }}
    running.analysis_key,
    running.variant_key,
    running.day_number,
    running.next_day_number
from running
left join {{ ref('twyman_cutoffs') }} as cutoffs on running.analysis_key = cutoffs.analysis_key
