{{ twyman.by_user() }}
{%- set plan = twyman.plan() -%}
{%- set has = plan.events.columns or {} -%}
{%- set passed = ['event_name', 'value', 'load_time_ms'] + plan.events.carried | list -%}
{%- set kept = passed[1:] + ['user_key', 'page_key', 'occurred_us']
    + (['stream_key'] if 'sequence_number' in has else []) -%}
{%- set is_page_view = twyman.is_named('page_view', plan) -%}
{%- set is_click = twyman.is_named('click', plan) %}

with

keyed as (
    select
        users.user_key,
        {{ twyman.listed(passed, 'events.') }}
        {% if 'sequence_number' in has -%}
            {{ twyman.key_of('stream_id', has) }} as stream_key,
        {%- endif %}
        {{ twyman.key_of('page_view_id', has) }} as page_key,
        {{ twyman.to_micros('events.occurred_at') }} as occurred_us
    from {{ ref('twyman_stg_events') }} as events
    inner join {{ ref('twyman_users') }} as users on events.user_id = users.user_id
    where
        {{ twyman.is_unbuilt('users.user_key', twyman.to_micros('events.occurred_at')) }}
        -- This follows, but lets the scan drop other users' rows.
        and {{ twyman.is_unbuilt('users.user_key', 'users.latest_us') }}
),

-- Counting first spares sorting every event by its page.
resent_views as (
    select
        user_key as _user_key,
        page_key as _page_key,
        count(*) as _copies
    from keyed
    where {{ is_page_view }} and page_key is not null
    group by 1, 2
    having count(*) > 1
),

-- A page view that was sent again is still one page view. Its copies stay, under another name.
distinct_views as (
    {% if 'page_view_id' in has -%}
        select {{ twyman.listed(kept) }} event_name
        from keyed
        left join resent_views on user_key = _user_key and page_key = _page_key
        where coalesce(_copies, 1) = 1

        union all

        select
            {{ twyman.listed(kept) }}
            case
                when {{ is_page_view }} and row_number() over (
                    partition by user_key, page_key, {{ is_page_view }}
                    order by occurred_us, {{ twyman.hash_of(passed) }}
                ) > 1 then 'repeated_' || event_name
                else event_name
            end
        from keyed
        inner join resent_views on user_key = _user_key and page_key = _page_key
    {%- else -%}
        select * from keyed
    {%- endif %}
),

-- Rows of the same instant see each other alike, so the order of ties changes nothing.
windowed as (
    select
        *,
        row_number() over (partition by user_key order by occurred_us) as event_number,
        {{ twyman.latest_so_far('case when ' ~ is_page_view ~ ' then occurred_us end', 'user_key') }}
            as page_viewed_us,
        {{ twyman.is_followed_soon(
            is_page_view ~ ' or ' ~ is_click,
            plan.constants.successful_click_us or 2,
            'user_key, url_key' if 'page_url' in has else 'user_key',
        ) }} as returns_soon
    from {{ twyman.with_url_key('distinct_views', plan) if 'page_url' in has else 'distinct_views' }} as located
)

select
    windowed.user_key,
    event_number {{ '+ coalesce(built.events, 0)' if is_incremental() }} as event_number,
    occurred_us,
    {{ twyman.listed(passed) }}
    {{ 'stream_key,' if 'sequence_number' in has }}
    page_key,
    page_viewed_us,
    coalesce({{ is_page_view }}, false) as is_page_view,
    coalesce({{ is_click }} and not returns_soon, false) as is_successful_click
from windowed
{% if is_incremental() -%}
    left join (
        select
            user_key,
            count(*) as events
        from {{ this }}
        group by user_key
    ) as built
        on windowed.user_key = built.user_key
{%- endif %}
