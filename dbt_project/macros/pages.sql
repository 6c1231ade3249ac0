{# Whether an event has the name that a setting such as `click_event` gives. Null without a name. #}
{% macro is_named(kind, plan) -%}
    {{ plan.constants.is_purchase if kind == 'purchase' else 'event_name = ' ~ plan.constants[kind ~ '_event'] }}
{%- endmacro %}

{# An id as an integer, which is null where the id is. It is only compared within one user. #}
{% macro key_of(column, available) -%}
    {%- if column in available -%}
        case when {{ column }} is not null then {{ twyman.hash_of_text(column) }} end
    {%- else -%}
        cast(null as bigint)
    {%- endif -%}
{%- endmacro %}

{# The events with the page that each was on: its own URL, or else the latest page view's. #}
{% macro with_url_key(events, plan) -%}
    {%- set is_page_view = twyman.is_named('page_view', plan) -%}
    {%- set own = twyman.key_of('page_url', ['page_url']) -%}
    (
        select
            *,
            case
                when {{ is_page_view }} or page_url is not null then {{ own }}
                else {{ twyman.max_by(
                    own,
                    'case when ' ~ is_page_view ~ ' and page_url is not null then occurred_us end',
                    own,
                    'over (partition by user_key order by occurred_us)',
                ) }}
            end as url_key
        from {{ events }}
    )
{%- endmacro %}
