{#
    The keys of users whose new events bear on those that an earlier run built. It is a macro so
    that it sees the very rows that twyman_users fingerprints, even in a source that is loading.
#}
{% macro reopened_users(events, last, plan) -%}
    {%- set has = plan.events.columns or {} -%}
    {%- set gap_us = [plan.constants.session_gap_us, plan.constants.successful_click_us] | max -%}
    with

    added as (
        select
            users.user_key,
            {{ twyman.key_of('page_view_id', has) }} as page_key,
            {{ twyman.to_micros('occurred_at') }} as occurred_us,
            {{ twyman.is_named('page_view', plan) }} as is_page_view,
            {{ twyman.is_named('click', plan) }} as is_click,
            {{ 'page_url is not null' if 'page_url' in has else 'true' }} as is_located
        from {{ events }} as events
        inner join {{ last.users }} as users on events.user_id = users.user_id
        where occurred_at > {{ twyman.from_micros(last.until_us) }}
    ),

    openings as (
        select
            user_key,
            min(occurred_us) as first_us,
            min(case when is_page_view and is_located and is_sent_once then occurred_us end) as located_us,
            min(case when is_click and not is_located then occurred_us end) as unlocated_us
        from (
            select
                *,
                page_key is null or count(*) over (partition by user_key, page_key, is_page_view) = 1
                    as is_sent_once
            from added
        ) as counted
        group by user_key
    )

    -- A session goes on, or a click may not have been successful after all.
    select built.user_key
    from {{ last.events }} as built
    inner join openings on built.user_key = openings.user_key
    where
        built.occurred_us > {{ last.until_us - gap_us }}
        and built.occurred_us > openings.first_us - {{ gap_us }}

    union

    -- Old and new events name the same page view.
    select built.user_key
    from {{ last.events }} as built
    inner join added on built.user_key = added.user_key and built.page_key = added.page_key

    union

    -- A new click takes its URL from an old page view.
    select user_key from openings
    where unlocated_us < coalesce(located_us, unlocated_us + 1)
{%- endmacro %}
