{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set events = ref('twyman_events') -%}
{%- set content = ['pages.page_key', 'pages.load_time_ms', 'pages.value'] -%}
{%- for column in plan.events.carried %}{% do content.append('pages.' ~ column) %}{% endfor %}

-- An action that names a page view belongs to the first with that id, if any arrived.
select
    actions.user_key,
    actions.occurred_us,
    actions.is_click,
    case when actions.is_purchase then actions.value end as revenue,
    true as names_its_page,
    min(pages.event_number) as page_number,
    min(pages.occurred_us) as page_viewed_us
from {{ events }} as actions
left join {{ events }} as pages
    on actions.user_key = pages.user_key
    and actions.page_key = pages.page_key
    and pages.is_page_view
    and {{ twyman.is_new_user('pages.user_key') }}
where
    (actions.is_click or actions.is_purchase)
    and actions.page_key is not null
    and {{ twyman.is_new_user('actions.user_key') }}
group by 1, 2, 3, 4, actions.event_number

union all

-- Any other belongs to the latest page view in its session.
select
    actions.user_key,
    actions.occurred_us,
    actions.is_click,
    case when actions.is_purchase then actions.value end as revenue,
    false as names_its_page,
    {{ twyman.max_by('pages.event_number', twyman.hash_of(content)) }} as page_number,
    min(pages.occurred_us) as page_viewed_us
from {{ events }} as actions
inner join {{ ref('twyman_session_totals') }} as sessions
    on actions.user_key = sessions.user_key
    and actions.page_viewed_us >= sessions.started_us
    and actions.occurred_us <= sessions.ended_us
inner join {{ events }} as pages
    on actions.user_key = pages.user_key and actions.page_viewed_us = pages.occurred_us
where
    (actions.is_click or actions.is_purchase)
    and actions.page_key is null
    and pages.is_page_view
    and {{ twyman.is_new_user('actions.user_key') }}
group by 1, 2, 3, 4, actions.event_number
