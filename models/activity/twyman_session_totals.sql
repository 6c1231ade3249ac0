{{ twyman.by_user() }}
{%- set constants = twyman.plan().constants %}

with

-- No session can start inside a stretch shorter than the gap, so only these need sorting.
stretches as (
    select
        user_key,
        min(occurred_us) as started_us,
        max(occurred_us) as ended_us,
        count(*) as events,
        {{ twyman.count_if('is_page_view') }} as page_views,
        {{ twyman.count_if('is_click') }} as clicks,
        {{ twyman.count_if('event_name = ' ~ constants.query_event) }} as queries,
        sum(case when is_purchase then value end) as revenue,
        min(case when is_successful_click then occurred_us end) as succeeded_us
    from {{ ref('twyman_events') }}
    where {{ twyman.is_new_user() }}
    group by user_key, {{ twyman.whole('occurred_us', constants.session_gap_us) }}
),

with_gaps as (
    select
        *,
        started_us - lag(ended_us) over (partition by user_key order by started_us) as gap_us
    from stretches
),

numbered as (
    select
        *,
        count(case when gap_us >= {{ constants.session_gap_us }} then 1 end) over (
            partition by user_key order by started_us rows unbounded preceding
        ) as session_number
    from with_gaps
)

select
    user_key,
    min(started_us) as started_us,
    max(ended_us) as ended_us,
    cast(sum(events) as bigint) as events,
    cast(sum(page_views) as bigint) as page_views,
    cast(sum(clicks) as bigint) as clicks,
    cast(sum(queries) as bigint) as queries,
    coalesce(sum(revenue), 0) as revenue,
    min(succeeded_us) - min(started_us) as success_after_us
from numbered
group by user_key, session_number
