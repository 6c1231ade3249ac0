with

tallies as (
    select * from {{ ref('twyman_row_tallies') }}
),

-- Other sources need no rows here, and most runs have none at all.
damaged_sources as (
    select distinct source_name from tallies
    where outcome in ('used_in_part', 'unreadable_value', 'missing_time', 'where_is_null', 'unattributed')
)

select
    tallies.source_name,
    tallies.outcome,
    tallies.unreadable_columns,
    tallies.event_name,
    tallies.day_number,
    cast(sum(tallies.row_count) as bigint) as row_count,
    min(tallies.place) as place
from tallies
inner join damaged_sources on tallies.source_name = damaged_sources.source_name
where tallies.outcome not in ('after_as_of', 'duplicate', 'excluded_by_where')
group by 1, 2, 3, 4, 5
