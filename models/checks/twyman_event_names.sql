select
    event_name,
    cast(sum(row_count) as bigint) as row_count
from {{ ref('twyman_row_tallies') }}
where outcome like 'used%' and event_name is not null
group by 1
