{%- set splits = ref('twyman_bin_splits') -%}

select
    histogram_key,
    series_key,
    bin,
    0 as piece,
    row_count,
    lowest,
    highest,
    total
from {{ splits }}
where pieces is null

union all

select
    series_values.histogram_key,
    series_values.series_key,
    series_values.bin,
    -- A bin's ends stand alone, so that a tie at a floor or a ceiling shows as one.
    cast(case
        when series_values.value = splits.lowest then -1
        when series_values.value = splits.highest then 20000
        else floor(
            (series_values.value - splits.lowest) / (splits.highest - splits.lowest) * splits.pieces
        )
    end as int) as piece,
    count(*) as row_count,
    min(series_values.value) as lowest,
    max(series_values.value) as highest,
    sum(series_values.value) as total
from {{ twyman.series_values(twyman.plan(), wanted=twyman.may_be_split(splits)) }} as series_values
inner join {{ splits }} as splits
    on series_values.histogram_key = splits.histogram_key
    and series_values.series_key = splits.series_key
    and series_values.bin = splits.bin
where splits.pieces is not null
group by 1, 2, 3, 4
