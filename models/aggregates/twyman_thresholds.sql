{%- set plan = twyman.plan() -%}

with

placed as (
    select
        histogram_key,
        series_key,
        highest,
        row_count,
        sum(row_count) over (partition by histogram_key, series_key) as all_rows,
        sum(row_count) over (partition by histogram_key, series_key order by bin, piece)
            as rows_through
    from {{ ref('twyman_histograms') }}
),

-- The value whose share of rows is nearest the level, short of the very largest.
nearest as (
    select
        placed.histogram_key,
        placed.series_key,
        levels.slot,
        coalesce(
            max(case
                when
                    2 * rows_through - row_count <= 2 * quantile_level * all_rows
                    and rows_through < all_rows
                    then highest
            end),
            min(highest)
        ) as threshold
    from placed
    inner join ({{ plan.literal_tables.levels }}) as levels on placed.series_key = levels.series_key
    group by 1, 2, 3
)

select
    {% for slot in twyman.slots(plan) -%}
        max(case when slot = {{ slot }} then threshold end) as threshold_{{ slot }},
    {% endfor -%}
    histogram_key,
    series_key
from nearest
group by histogram_key, series_key
