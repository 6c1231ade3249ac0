{#
    The activity tables store as little as they can, since writing is their largest cost. This adds
    the columns that users see: those that are derived and, at the price of two joins, the ids.
#}
{% macro activity_rows(name, plan, with_ids) -%}
    {%- set relations = twyman.activity_relations() -%}
    {%- set cap_us = plan.constants.time_to_success_cap_us -%}
    (
        select
            {%- if name == 'sessions' %}
            {{ twyman.from_micros('activity.started_us') }} as started_at,
            {{ twyman.from_micros('activity.ended_us') }} as ended_at,
            {{ twyman.seconds('activity.ended_us - activity.started_us') }} as duration_seconds,
            success_after_us is not null as is_successful,
            case when success_after_us is not null
                then {{ twyman.seconds('least(success_after_us, ' ~ cap_us ~ ')') }}
            end as seconds_to_success,
            {%- else %}
            {{ twyman.from_micros('activity.occurred_us') }} as occurred_at,
            {%- endif %}
            {%- if name == 'page_views' %}
            {{ plan.constants.page_view_event }} as event_name,
            {%- endif %}
            {%- for kind in ['click', 'purchase'] if name == 'observations' %}
            coalesce({{ twyman.is_named(kind, plan) }}, false) as is_{{ kind }},
            {%- endfor %}
            {%- if with_ids %}
            users.user_id,
            users.user_id || '@' || {{ twyman.text(
                'activity.started_us' if name == 'sessions' else 'sessions.started_us'
            ) }} as session_id,
            {%- endif %}
            {%- if with_ids and name == 'observations' %}
            case when page_viewed_us >= sessions.started_us
                then {{ twyman.seconds('occurred_us - page_viewed_us') }}
            end as seconds_since_page_view,
            {%- endif %}
            activity.*
        from {{ relations[name] }} as activity
        {%- if with_ids %}
        inner join {{ relations.users }} as users on activity.user_key = users.user_key
        {%- endif %}
        {%- if with_ids and name != 'sessions' %}
        inner join {{ relations.sessions }} as sessions
            on activity.user_key = sessions.user_key
            and activity.occurred_us between sessions.started_us and sessions.ended_us
        {%- endif %}
    )
{%- endmacro %}

{# A model that reads these only inside a loop calls this first, so that dbt sees the edges. #}
{% macro activity_relations() %}
    {{ return({
        'observations': ref('twyman_events'),
        'page_views': ref('twyman_page_totals'),
        'page_actions': ref('twyman_page_actions'),
        'sessions': ref('twyman_session_totals'),
        'facts': ref('twyman_stg_facts'),
        'users': ref('twyman_users'),
    }) }}
{% endmacro %}
