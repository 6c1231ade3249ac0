select
    analysis_key,
    variant_key,
    {{ twyman.day_of('assigned_us', twyman.plan()) }} as day_number,
    {{ twyman.count_if('takes_part') }} as users,
    {{ twyman.count_if('not takes_part') }} as users_assigned_earlier,
    {{ twyman.count_if('is_in_two_variants') }} as users_in_two_variants,
    {{ twyman.count_if('takes_part and assignment_rows > 1') }} as users_with_repeats
from {{ ref('twyman_assigned_users') }}
group by 1, 2, 3
