select
    histogram_key,
    series_key,
    bin,
    case when segment_key = 0 then day_number end as day_number,
    count(*) as row_count,
    min(value) as lowest,
    max(value) as highest,
    sum(value) as total
from {{ twyman.series_values(twyman.plan()) }} as series_values
group by 1, 2, 3, 4
