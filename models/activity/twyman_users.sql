{%- set plan = twyman.plan() -%}
{%- set columns = twyman.event_columns(plan) | reject('in', ['event_id', 'received_at']) | list -%}
{#- A table that reads its own last version: the swap at the end changes every key at once. -#}
{%- set previous = none if flags.FULL_REFRESH or target.type == 'spark' else load_relation(this) -%}

with

mentions as (
    select
        user_id,
        {{ twyman.fingerprint(columns) }} as events_fingerprint
    from {{ ref('twyman_source_events') }}
    where _reason is null
    group by user_id

    union all

    -- Ids and arrival times matter only through the rows that they drop, which spares reading them.
    select
        user_id,
        {{ twyman.fingerprint(columns + ['_repeat_number']) }}
    from {{ ref('twyman_repeated_events') }}
    where _repeat_number > 1
    group by user_id

    union all

    select distinct
        user_id,
        0
    from {{ ref('twyman_stg_assignments') }}
    where _reason is null

    union all

    select distinct
        user_id,
        0
    from {{ ref('twyman_stg_facts') }}
    where _reason is null and user_id is not null
),

users as (
    select
        user_id,
        {{ twyman.hash_of(['sum(events_fingerprint)', plan.constants.activity_signature]) }}
            as fingerprint,
        -- The clock puts new keys above all earlier ones, even those of erased users.
        {{ twyman.row_position() }} + greatest(
            {{ plan.constants.first_new_key }},
            {{ '(select max(user_key) from ' ~ previous ~ ')' if previous else 0 }}
        ) as new_key
    from mentions
    group by user_id
)

select
    {{ 'coalesce(previous.user_key, users.new_key)' if previous else 'users.new_key' }} as user_key,
    users.user_id,
    users.fingerprint
from users
{% if previous -%}
    left join {{ previous }} as previous
        on users.user_id = previous.user_id and users.fingerprint = previous.fingerprint
{%- endif %}
