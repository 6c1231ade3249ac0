select
    analysis_key,
    variant_key,
    count(*) as users
from {{ ref('twyman_enrolments') }}
group by 1, 2
