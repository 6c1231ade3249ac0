{%- set plan = twyman.plan() -%}
{%- set links, gap_us = ref('twyman_device_links'), plan.constants.session_gap_us -%}

with

uses as (
    select
        account_id,
        device_id,
        first_device_id,
        since_us as seen_us
    from {{ links }}
    where device_id = first_device_id

    union all

    -- A link without a time may be treatment's doing, so what came before the assignment is no one's.
    select
        account_id,
        'history of ' || account_id,
        'history of ' || account_id,
        -1
    from {{ links }}
    where device_id = first_device_id and first_seen_us is null

    union all

    -- Only an account with several devices leaves a choice. A row without an account is the latest one's.
    select
        links.account_id,
        links.device_id,
        links.first_device_id,
        sightings.seen_us
    from ({{ twyman.device_sightings(plan) }}) as sightings
    inner join {{ links }} as links
        on sightings.anonymous_id = links.device_id and sightings.seen_us >= links.since_us
    where
        links.devices > 1
        and coalesce(sightings.user_id = links.account_id, sightings.seen_us < links.next_account_us, true)
),

ordered as (
    select
        *,
        lag(device_id) over in_time as previous_device_id,
        lag(seen_us) over in_time as previous_us,
        max(seen_us) over (partition by account_id) as last_us
    from uses
    window in_time as (partition by account_id order by seen_us, device_id)
),

openings as (
    select * from ordered
    where previous_us is null or previous_device_id <> device_id or seen_us > previous_us + {{ gap_us }}
)

select
    account_id,
    device_id,
    first_device_id,
    seen_us as since_us,
    coalesce(lead(seen_us) over in_time, {{ 2 ** 62 }}) as until_us,
    coalesce(lead(previous_us) over in_time, last_us) + {{ gap_us }} as in_use_until_us
from openings
window in_time as (partition by account_id order by seen_us, device_id)
