select * from {{ ref('twyman_all_user_totals') }}
