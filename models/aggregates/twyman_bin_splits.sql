{%- set plan = twyman.plan() -%}

with

bins as (
    select
        histogram_key,
        series_key,
        bin,
        {{ twyman.double('sum(row_count)') }} as row_count,
        min(lowest) as lowest,
        max(highest) as highest
    from {{ ref('twyman_daily_bins') }}
    group by 1, 2, 3
),

placed as (
    select
        *,
        sum(row_count) over (partition by histogram_key, series_key) as all_rows,
        sum(row_count) over (partition by histogram_key, series_key order by bin) as rows_through
    from bins
),

-- Only rows near a quantile need detail: a piece may hold more the farther off it lies.
wanted as (
    select
        placed.histogram_key,
        placed.series_key,
        placed.bin,
        placed.lowest,
        placed.highest,
        placed.row_count,
        least(
            placed.all_rows / 100,
            min(greatest(
                sqrt(quantile_level * (1 - quantile_level) * all_rows) / fineness,
                (quantile_level * all_rows - rows_through) / grading,
                (rows_through - row_count - quantile_level * all_rows) / grading
            ))
        ) as rows_per_piece
    from placed
    left join ({{ plan.literal_tables.levels }}) as levels
        on placed.series_key = levels.series_key and placed.histogram_key > 0
    group by 1, 2, 3, 4, 5, 6, placed.all_rows
)

select
    histogram_key,
    series_key,
    bin,
    lowest,
    highest,
    case
        when highest > lowest and {{ twyman.is_finite('highest - lowest') }}
            -- An irrational count keeps round values off the edges, where rounding would decide.
            then least(ceil(row_count / rows_per_piece), 16384) + sqrt(0.5)
        else 0
    end as pieces
from wanted
