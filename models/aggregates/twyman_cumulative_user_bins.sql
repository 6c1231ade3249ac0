{%- set plan = twyman.plan() -%}
{%- set running = ref('twyman_running_variables') -%}

with

user_values as (
    select
        0 as series_key,
        analysis_key,
        variant_key,
        day_number,
        next_day_number,
        {{ twyman.double('null') }} as user_value
    from {{ running }}
    where false

    {% for series in plan.daily.user_series -%}
        union all

        select
            {{ series.key }},
            analysis_key,
            variant_key,
            day_number,
            next_day_number,
            {{ series.user_value }}
        from {{ running }}
    {% endfor %}
)

select
    series_key,
    analysis_key,
    variant_key,
    day_number,
    next_day_number,
    {{ twyman.bin_of('log_size') }} as bin,
    count(*) as row_count,
    min(value) as lowest,
    max(value) as highest
from (
    select *, {{ twyman.sized('user_value') }} from user_values where user_value is not null
) as sized
group by 1, 2, 3, 4, 5, 6
