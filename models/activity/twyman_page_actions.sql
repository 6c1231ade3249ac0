{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set content = ['pages.page_key', 'pages.load_time_ms', 'pages.value'] -%}
{%- for column in plan.events.carried %}{% do content.append('pages.' ~ column) %}{% endfor -%}
{%- set page_number = twyman.max_by(
    'pages.event_number', '-pages.occurred_us', twyman.hash_of(content) ~ ' + pages.event_number'
) -%}
{%- set events = ref('twyman_events') -%}
{%- set is_new = twyman.is_unbuilt() -%}
{%- set pages -%}
    (select * from {{ events }} where is_page_view and {{ is_new }})
{%- endset -%}
{%- set actions -%}
    (
        select
            *,
            {{ twyman.is_named('click', plan) }} as is_click,
            case when {{ twyman.is_named('purchase', plan) }} then value end as revenue
        from {{ events }}
        where
            ({{ twyman.is_named('click', plan) }} or {{ twyman.is_named('purchase', plan) }})
            and {{ is_new }}
    )
{%- endset %}

-- An action that names a page view belongs to the one with that id, if it arrived.
select
    actions.user_key,
    actions.occurred_us,
    actions.is_click,
    actions.revenue,
    pages.event_number as page_number,
    pages.occurred_us as page_viewed_us
from {{ actions }} as actions
left join {{ pages }} as pages
    on actions.user_key = pages.user_key and actions.page_key = pages.page_key
where actions.page_key is not null

union all

-- Any other belongs to the latest page view in its session.
select
    actions.user_key,
    actions.occurred_us,
    actions.is_click,
    actions.revenue,
    {{ page_number }} as page_number,
    min(pages.occurred_us) as page_viewed_us
from {{ actions }} as actions
inner join {{ ref('twyman_session_totals') }} as sessions
    on actions.user_key = sessions.user_key
    and actions.page_viewed_us >= sessions.started_us
    and actions.occurred_us <= sessions.ended_us
inner join {{ pages }} as pages
    on actions.user_key = pages.user_key and actions.page_viewed_us = pages.occurred_us
where actions.page_key is null
group by 1, 2, 3, 4, actions.event_number
