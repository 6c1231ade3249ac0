{%- set plan = twyman.plan() -%}

with

devices as (
    select
        enrolments.analysis_key,
        enrolments.variant_key,
        enrolments.assigned_us,
        count(
            case
                when links.first_seen_us is null then links.account_id
                when links.first_seen_us between enrolments.assigned_us and analyses.ends_us then links.account_id
            end
        ) > 0 as has_new_account
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join {{ ref('twyman_computed_analyses') }} as analyses
        on enrolments.analysis_key = analyses.analysis_key
    inner join {{ ref('twyman_users') }} as users on enrolments.user_key = users.user_key
    left join {{ ref('twyman_device_links') }} as links on users.user_id = links.device_id
    where {{ 'true' if plan.constants.by_device else 'false' }}
    group by enrolments.analysis_key, enrolments.variant_key, enrolments.assigned_us, enrolments.user_key
)

select
    analysis_key,
    variant_key,
    {{ twyman.day_of('assigned_us', plan) }} as day_number,
    count(*) as devices,
    {{ twyman.count_if('has_new_account') }} as logins
from devices
group by 1, 2, 3
