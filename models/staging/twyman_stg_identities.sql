{%- set plan = twyman.plan() -%}

with

links as (
    {{ plan.identities.sql }}
),

counted as (
    select
        *,
        min(user_id) over (partition by anonymous_id)
        <> max(user_id) over (partition by anonymous_id) as is_shared,
        row_number() over (
            partition by anonymous_id order by _problem nulls first, user_id nulls last
        ) as repeat_number
    from links
)

select
    anonymous_id,
    user_id,
    _problem_detail,
    case
        when _problem is not null then _problem
        when user_id is null or anonymous_id is null then 'unattributed'
        -- Several accounts can lead to one device, but one device cannot lead to several users.
        when is_shared then '{{ 'used' if plan.constants.by_device else 'shared_by_users' }}'
        when repeat_number > 1 then 'duplicate'
    end as _reason
from counted
