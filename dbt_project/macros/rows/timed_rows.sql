{#
    A table that a metric's `of` names. Whatever a metric counts is a row with a user and three times:

    - it is after an exposure if `since_us` is at or after it;
    - it is before an end if `until_us` is before it;
    - nothing from `settled_us` on can change it, so it may predict an exposure from then on.

    `since_us` is the row's own last moment, `_latest_us`, or a little later for a page view and its
    clicks, since exposure is often logged just after the page that caused it.

    A row with columns of a dimension table never settles: treatment may have changed their values.
#}
{% macro timed_rows(relation, plan) -%}
    {%- set lag_us = 0 if relation.is_exact else plan.constants.exposure_lag_us -%}
    select
        *,
        greatest(_latest_us, _viewed_us + {{ lag_us }}) as since_us,
        case when _settles_us is not null and {{ not relation.joins }}
            then greatest(_settles_us, _latest_us + 1, _viewed_us + {{ plan.constants.exposure_lag_us }} + 1)
        end as settled_us
    from ({{ twyman.with_attributes(twyman.spanning_rows(relation, plan), relation.joins, 'user_key') }}) as spanning
{%- endmacro %}

{# A row with a date and no time spans that day. #}
{% macro spanning_rows(relation, plan) -%}
    {%- set rows = relation.name != 'facts'
        and twyman.activity_rows(relation.name, plan, relation.with_ids) -%}
    {%- set gap_us = plan.constants.session_gap_us -%}
    {%- set click_us = plan.constants.successful_click_us -%}
    {%- set time_us = 'ended_us' if relation.name == 'sessions' else 'occurred_us' -%}
    {%- set latest_us = twyman.day_end(time_us, plan) if plan.events.is_dated else time_us -%}

    {%- if relation.name == 'observations' -%}
        select
            *,
            occurred_us as until_us,
            {{ latest_us }} as _latest_us,
            case when is_page_view or is_click then page_viewed_us end as _viewed_us,
            occurred_us + case when is_click then {{ click_us }} else 1 end as _settles_us
        from {{ rows }} as observations
    {%- elif relation.name == 'sessions' -%}
        select
            *,
            started_us as until_us,
            {{ latest_us }} as _latest_us,
            last_viewed_us as _viewed_us,
            ended_us + {{ [gap_us, click_us] | max }} as _settles_us
        from {{ rows }} as sessions
    {%- elif relation.name == 'page_views' -%}
        {#- A page view with late clicks stands twice: whole as an outcome, and without them as
            a predictor, since treatment could have caused them. -#}
        {%- set shared = ['user_key', 'occurred_at', 'event_name', 'value', 'load_time_ms']
            + plan.events.carried + (['user_id', 'session_id'] if relation.with_ids else []) -%}
        select
            {{ twyman.listed(shared) }} clicks, revenue,
            occurred_us as until_us,
            {{ latest_us }} as _latest_us,
            occurred_us as _viewed_us,
            case when prompt_clicks is null then occurred_us + {{ gap_us }} end as _settles_us
        from {{ rows }} as page_views
        union all
        select
            {{ twyman.listed(shared) }} prompt_clicks, prompt_revenue,
            null, {{ latest_us }}, occurred_us, occurred_us + {{ gap_us }}
        from {{ rows }} as page_views
        where prompt_clicks is not null
    {%- else -%}
        select
            users.user_key,
            facts.*,
            _occurred_us as until_us,
            case when _is_date then {{ twyman.day_end('_occurred_us', plan) }} else _occurred_us end
                as _latest_us,
            cast(null as bigint) as _viewed_us,
            _occurred_us + 1 as _settles_us
        from ({{ twyman.fact_rows(relation) }}) as facts
        inner join {{ twyman.activity_relations().users }} as users on facts._user_id = users.user_id
    {%- endif -%}
{%- endmacro %}

{# A row's owner is its user or, in a switchback, its time slot. #}
{% macro plain_rows(spec, plan) -%}
    select
        plain.*,
        {{ '_slot_key' if spec.slots else 'user_key' }} as _owner_key,
        {{ twyman.row_time(plan) }} as _row_us,
        {{ twyman.day_of(twyman.row_time(plan), plan) }} as _local_day
    from ({{ twyman.timed_rows(spec.relation, plan) }}) as plain
    {% if spec.slots -%}
        inner join ({{ twyman.slot_steps(spec.slots) }}) as slots
            on {{ spec.slots.region }} = _region
            and {{ twyman.whole('until_us', spec.slots.length_us) }} = _step
            and until_us >= _opens_us
            {#- A row with only a date fits no slot that is shorter than its day. #}
            and {{ 'until_us' if spec.relation.name == 'sessions' else '_latest_us' }} < _closes_us
    {%- endif %}
{%- endmacro %}

{# Each slot stands in both steps of the clock that it can touch, so that rows find it by equality. #}
{% macro slot_steps(slots) -%}
    select slots.*, {{ twyman.whole('_starts_us', slots.length_us) }} + later as _step
    from (
        select
            *,
            _starts_us + {{ slots.washout_us }} as _opens_us,
            least(
                _starts_us + {{ slots.length_us }},
                lead(_starts_us) over (partition by _experiment_key, _region order by _starts_us)
            ) as _closes_us
        from (
            select distinct
                _experiment_key, user_key as _slot_key, {{ slots.region }} as _region, _assigned_us as _starts_us
            from {{ ref('twyman_stg_assignments') }} as assignments
            inner join {{ ref('twyman_users') }} as users on assignments.user_id = users.user_id
            where _reason is null and _experiment_key in ({{ slots.analysis_keys | join(', ') }})
        ) as starts
    ) as slots
    cross join (values (0), (1)) as steps (later)
{%- endmacro %}

{# Without a start and an end, each row of the assignments is an outcome. #}
{% macro assignments_rows(spec, plan) -%}
    select
        assignments.*,
        users.user_key,
        users.user_key as _owner_key,
        {{ twyman.from_micros('_assigned_us') }} as assigned_at,
        _assigned_us as since_us,
        _assigned_us as until_us,
        cast(null as bigint) as settled_us
    from {{ ref('twyman_stg_assignments') }} as assignments
    inner join {{ ref('twyman_users') }} as users on assignments.user_id = users.user_id
    where _reason is null
{%- endmacro %}
