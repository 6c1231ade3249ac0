select
    analysis_key,
    variant_key,
    day_number,
    next_day_number,
    {{ twyman.term_sums(twyman.plan().daily.terms) }} as sums
from {{ ref('twyman_running_variables') }}
group by 1, 2, 3, 4
