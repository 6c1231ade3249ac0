{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set gap_us = plan.constants.session_gap_us %}

with

-- No session can start inside a stretch shorter than the gap, so only these need sorting.
stretches as (
    select
        user_key,
        min(occurred_us) as started_us,
        max(occurred_us) as ended_us,
        max(case when is_page_view then occurred_us end) as last_viewed_us,
        count(*) as events,
        {{ twyman.count_if('is_page_view') }} as page_views,
        {{ twyman.count_if(twyman.is_named('click', plan)) }} as clicks,
        {{ twyman.count_if(twyman.is_named('query', plan)) }} as queries,
        coalesce(sum(case when {{ twyman.is_named('purchase', plan) }} then value end), 0) as revenue,
        min(case when is_successful_click then occurred_us end) as succeeded_us
    from {{ ref('twyman_events') }}
    where {{ twyman.is_unbuilt() }}
    group by user_key, {{ twyman.whole('occurred_us', gap_us) }}
),

bounded as (
    select
        *,
        coalesce(started_us - lag(ended_us) over in_time >= {{ gap_us }}, true) as opens,
        coalesce(lead(started_us) over in_time >= ended_us + {{ gap_us }}, true) as closes
    from stretches
    window in_time as (partition by user_key order by started_us)
),

-- Most stretches are whole sessions already. The rest are parts of one.
parts as (
    select
        *,
        count(case when opens then 1 end) over (
            partition by user_key order by started_us rows unbounded preceding
        ) as session_number
    from bounded
    where not (opens and closes)
)

select
    user_key,
    started_us,
    ended_us,
    last_viewed_us,
    events,
    page_views,
    clicks,
    queries,
    revenue,
    succeeded_us - started_us as success_after_us
from bounded
where opens and closes

union all

select
    user_key,
    min(started_us),
    max(ended_us),
    max(last_viewed_us),
    cast(sum(events) as bigint),
    cast(sum(page_views) as bigint),
    cast(sum(clicks) as bigint),
    cast(sum(queries) as bigint),
    sum(revenue),
    min(succeeded_us) - min(started_us)
from parts
group by user_key, session_number
