{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set constants = plan.constants -%}
{%- set has = plan.events.columns or {} -%}
{%- set passed = ['event_name', 'value', 'load_time_ms'] + plan.events.carried | list %}

with

keyed as (
    select
        users.user_key,
        {{ twyman.listed(passed, 'events.') }}
        {% if 'sequence_number' in has -%}
            {{ twyman.hash_of(['stream_id' if 'stream_id' in has else '0']) }} as stream_key,
        {%- endif %}
        {{ twyman.key_of('page_view_id', has) }} as page_key,
        {{ twyman.to_micros('events.occurred_at') }} as occurred_us,
        coalesce(events.event_name = {{ constants.page_view_event }}, false) as is_page_view,
        coalesce(events.event_name = {{ constants.click_event }}, false) as is_click,
        coalesce(events.event_name = {{ constants.purchase_event }}, false) as is_purchase
    from {{ ref('twyman_stg_events') }} as events
    inner join {{ ref('twyman_users') }} as users on events.user_id = users.user_id
    where {{ twyman.is_new_user('users.user_key') }}
),

-- The default frame holds rows of the same instant, so the order of ties changes nothing.
windowed as (
    select
        *,
        row_number() over in_time as event_number,
        max(case when is_page_view then occurred_us end) over in_time as page_viewed_us,
        count(case when is_page_view or is_click then 1 end) over (
            {% if 'page_url' in has -%}
                partition by user_key, url_key
            {%- else -%}
                partition by user_key
            {%- endif %}
            order by occurred_us
            range between 1 following and {{ (constants.successful_click_us or 2) - 1 }} following
        ) as quick_returns
    from {{ twyman.with_url_key('keyed') if 'page_url' in has else 'keyed' }} as located
    window in_time as (partition by user_key order by occurred_us)
)

select
    user_key,
    event_number,
    occurred_us,
    {{ twyman.listed(passed) }}
    {{ 'stream_key,' if 'sequence_number' in has }}
    page_key,
    page_viewed_us,
    is_page_view,
    is_click,
    is_purchase,
    is_click and quick_returns = 0 as is_successful_click
from windowed
