{%- set plan = twyman.plan() -%}

select
    histogram_key,
    series_key,
    bin,
    case
        when segment_key = 0 and not is_before
            then {{ twyman.whole('counted_us', plan.constants.day_us) }}
    end as day_number,
    count(*) as row_count,
    min(value) as lowest,
    max(value) as highest,
    sum(value) as total
from {{ ref('twyman_series_values') }}
group by 1, 2, 3, 4
