{%- set plan = twyman.plan() -%}

with

sightings as (
    select
        anonymous_id,
        user_id,
        experiment_key,
        min(seen_us) as seen_us
    from ({{ twyman.device_sightings(plan) }}) as every_sighting
    where user_id is not null or experiment_key is not null
    group by 1, 2, 3
),

entries as (
    select
        anonymous_id,
        min(seen_us) as entered_us
    from sightings
    where experiment_key is not null
    group by anonymous_id, experiment_key
),

pairs as (
    select
        anonymous_id,
        user_id,
        min(seen_us) as seen_us
    from (
        select
            anonymous_id,
            user_id,
            seen_us
        from sightings
        where user_id is not null

        union all

        select
            anonymous_id,
            user_id,
            null
        from {{ ref('twyman_stg_identities') }}
        where coalesce(_reason, 'used') = 'used' and {{ 'true' if plan.constants.by_device else 'false' }}
    ) as mentions
    group by 1, 2
),

-- An order is often logged just before the page that first names its account, so a link reaches a
-- little way back. It never reaches back past an assignment: treatment may have caused the login,
-- and must not decide whose history is known.
dated as (
    select
        pairs.user_id as account_id,
        pairs.anonymous_id as device_id,
        pairs.seen_us as first_seen_us,
        case
            when pairs.seen_us is null then coalesce(min(entries.entered_us), 0)
            else greatest(
                pairs.seen_us - {{ plan.constants.session_gap_us }},
                max(case when entries.entered_us <= pairs.seen_us then entries.entered_us end)
            )
        end as since_us
    from pairs
    left join entries on pairs.anonymous_id = entries.anonymous_id
    group by 1, 2, 3
)

select
    *,
    lead(since_us) over (partition by device_id order by since_us, account_id) as next_account_us,
    first_value(device_id) over (partition by account_id order by since_us, device_id) as first_device_id,
    count(*) over (partition by account_id) as devices
from dated
