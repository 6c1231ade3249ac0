{%- set plan = twyman.plan() -%}

with

bins as (
    select
        histogram_key,
        series_key,
        bin,
        {{ twyman.double('sum(row_count)') }} as row_count,
        min(lowest) as lowest,
        max(highest) as highest,
        sum(total) as total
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

near_levels as (
    select
        placed.*,
        levels.fineness,
        levels.grading,
        levels.reach,
        sqrt(quantile_level * (1 - quantile_level) * all_rows) as std_error,
        greatest(
            quantile_level * all_rows - rows_through,
            rows_through - row_count - quantile_level * all_rows
        ) as distance
    from placed
    left join ({{ plan.literal_tables.levels }}) as levels on placed.series_key = levels.series_key
),

-- Only rows near a quantile need detail: a piece may hold more the farther off it lies.
wanted as (
    select
        histogram_key,
        series_key,
        bin,
        lowest,
        highest,
        total,
        row_count,
        least(
            all_rows / 100,
            min(case
                when distance < reach * std_error
                    then greatest(std_error / fineness, distance / grading)
            end)
        ) as rows_per_piece
    from near_levels
    group by 1, 2, 3, 4, 5, 6, 7, all_rows
)

select
    histogram_key,
    series_key,
    bin,
    lowest,
    highest,
    total,
    cast(row_count as bigint) as row_count,
    case
        when
            row_count > rows_per_piece
            and highest > lowest
            and {{ twyman.is_finite('highest - lowest') }}
            -- An irrational count keeps round values off the edges, where rounding would decide.
            then least(ceil(row_count / rows_per_piece), 16384) + sqrt(0.5)
    end as pieces
from wanted
