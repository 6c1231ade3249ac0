{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set is_new = twyman.is_unbuilt() %}

with

actions as (
    select
        *,
        occurred_us < page_viewed_us + {{ plan.constants.session_gap_us }} as is_prompt
    from {{ ref('twyman_page_actions') }}
    where page_number is not null and {{ is_new }}
),

totals as (
    select
        user_key,
        page_number,
        {{ twyman.count_if('is_click') }} as clicks,
        sum(revenue) as revenue,
        {{ twyman.count_if('is_click and is_prompt') }} as prompt_clicks,
        coalesce(sum(case when is_prompt then revenue end), 0) as prompt_revenue,
        {{ twyman.count_if('not is_prompt') }} > 0 as has_late_actions
    from actions
    group by user_key, page_number
    -- Always true, but DuckDB then expects few rows and streams the page views in users' order.
    having count(*) > 0
)

select
    pages.user_key,
    pages.occurred_us,
    {{ twyman.listed(['value', 'load_time_ms'] + plan.events.carried | list, 'pages.') }}
    coalesce(totals.clicks, 0) as clicks,
    coalesce(totals.revenue, 0) as revenue,
    case when totals.has_late_actions then totals.prompt_clicks end as prompt_clicks,
    case when totals.has_late_actions then totals.prompt_revenue end as prompt_revenue
from (select * from {{ ref('twyman_events') }} where is_page_view and {{ is_new }}) as pages
left join totals on pages.user_key = totals.user_key and pages.event_number = totals.page_number
