{#
    A table that a metric's `of` names. Whatever a metric counts is a row
    with a user and three times:

    - it is after an exposure if `since_us` is at or after it;
    - it is before an end if `until_us` is before it;
    - nothing from `settled_us` on can change it, so it may predict an exposure from then on.
#}
{% macro timed_rows(relation, plan) -%}
    {%- set relations = twyman.activity_relations() -%}
    {%- set rows = relation.name != 'facts'
        and twyman.activity_rows(relation.name, plan, relation.with_ids) -%}
    {%- set gap_us = plan.constants.session_gap_us -%}
    {%- set click_us = plan.constants.successful_click_us -%}

    {%- if relation.name == 'observations' -%}
        select
            *,
            occurred_us as since_us,
            occurred_us as until_us,
            occurred_us + case when is_click then {{ click_us }} else 1 end as settled_us
        from {{ rows }} as observations
    {%- elif relation.name == 'sessions' -%}
        select
            *,
            ended_us as since_us,
            started_us as until_us,
            ended_us + {{ [gap_us, click_us] | max }} as settled_us
        from {{ rows }} as sessions
    {%- elif relation.name == 'page_views' -%}
        {#- A page view with late clicks stands twice: whole as an outcome, and without them as
            a predictor, since treatment could have caused them. -#}
        {%- set shared = ['user_key', 'occurred_at', 'event_name', 'value', 'load_time_ms']
            + plan.events.carried + (['user_id', 'session_id'] if relation.with_ids else []) -%}
        select
            {{ twyman.listed(shared) }} clicks, revenue,
            occurred_us as since_us,
            occurred_us as until_us,
            case when prompt_clicks is null then occurred_us + {{ gap_us }} end as settled_us
        from {{ rows }} as page_views
        union all
        select
            {{ twyman.listed(shared) }} prompt_clicks, prompt_revenue,
            occurred_us, null, occurred_us + {{ gap_us }}
        from {{ rows }} as page_views
        where prompt_clicks is not null
    {%- else -%}
        select
            users.user_key,
            facts.*,
            facts._occurred_us as since_us,
            facts._occurred_us as until_us,
            facts._occurred_us + 1 as settled_us
        from ({{ twyman.fact_rows(relation) }}) as facts
        inner join {{ relations.users }} as users on facts._user_id = users.user_id
    {%- endif -%}
{%- endmacro %}

{% macro plain_rows(spec, plan) -%}
    {{ twyman.timed_rows(spec.relation, plan) }}
{%- endmacro %}
