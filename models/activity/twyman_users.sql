{%- set plan = twyman.plan() -%}
{%- set columns = [] -%}
{%- for column in twyman.event_columns(plan) if column not in ['event_id', 'received_at'] -%}
    {%- set is_number = column in ['occurred_at', 'value', 'load_time_ms', adapter.quote('sequence_number')] -%}
    {%- do columns.append(column if is_number else twyman.hash_of_text(twyman.text(column))) -%}
{%- endfor -%}
{%- set events = ref('twyman_stg_events') -%}
{#- A table that reads its own last version: the swap at the end changes every key at once. -#}
{%- set last = twyman.last_build() -%}
{%- set is_added = 'occurred_at > ' ~ twyman.from_micros(last.until_us) if last else '0 = 1' -%}

with

mentions as (
    select
        user_id,
        {{ is_added }} as is_added,
        {{ twyman.to_micros('min(occurred_at)') }} as earliest_us,
        {{ twyman.to_micros('max(occurred_at)') }} as latest_us,
        bool_and(_is_anonymous) as is_anonymous,
        {{ twyman.fingerprint(columns) }} as events_fingerprint
    from {{ ref('twyman_source_events') }}
    where _reason is null
    group by 1, 2

    union all

    -- Ids and arrival times matter only through the rows that they drop, which spares reading them.
    select
        user_id,
        {{ is_added }},
        null,
        null,
        null,
        {{ twyman.fingerprint(columns + ['_repeat_number']) }}
    from {{ ref('twyman_repeated_events') }}
    where _repeat_number > 1
    group by 1, 2

    union all

    select
        user_id,
        false,
        null,
        null,
        null,
        0
    from (
        select user_id from {{ ref('twyman_stg_assignments') }}
        where _reason is null
        union distinct
        select user_id from {{ ref('twyman_stg_facts') }}
        where _reason is null and user_id is not null
    ) as others
),

users as (
    select
        user_id,
        {{ twyman.hash_of(['sum(events_fingerprint)', plan.constants.activity_signature]) }}
            as fingerprint,
        {{ twyman.hash_of([
            'sum(case when is_added then 0 else events_fingerprint end)',
            plan.constants.activity_signature,
        ]) }} as earlier_fingerprint,
        min(earliest_us) as earliest_us,
        max(latest_us) as latest_us,
        bool_and(is_anonymous) as is_anonymous,
        -- The clock puts new keys above all earlier ones, even those of erased users.
        {{ twyman.row_position() }} + greatest(
            {{ plan.constants.first_new_key }},
            {{ '(select max(user_key) from ' ~ last.users ~ ')' if last else 0 }}
        ) as new_key
    from mentions
    group by user_id
)

select
    {{ 'coalesce(previous.user_key, users.new_key)' if last else 'users.new_key' }} as user_key,
    users.user_id,
    users.earliest_us,
    users.latest_us,
    users.is_anonymous,
    users.fingerprint
from users
{% if last -%}
    left join (
        select * from {{ last.users }} as known
        where not exists (
            select 1 from ({{ twyman.reopened_users(events, last, plan) }}) as reopened
            where reopened.user_key = known.user_key
        )
    ) as previous
        on users.user_id = previous.user_id and users.earlier_fingerprint = previous.fingerprint
{%- endif %}
