{%- set plan = twyman.plan() -%}
{%- set day_us = plan.constants.day_us -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set attributes = ref('twyman_user_attributes') -%}
{#- Only a finished experiment can be reused, so a run without one reads no rows here. -#}
{%- set is_needed = 'true' if plan.constants.has_final_experiments else 'false' -%}

with

-- A user's key changes whenever they are rebuilt; this does not.
users as (
    select
        user_key,
        {{ twyman.hash_of(['user_id']) }} as user_hash
    from {{ ref('twyman_users') }}
    where {{ is_needed }}
),

{% for table in plan.tables -%}
    days_{{ table.key }} as (
        select
            {% for name in table.measures -%}
                {{ twyman.fingerprint_of_column('row_hash', name) }} as {{ name }},
            {% endfor -%}
            first_day,
            last_day
        from (
            select
                measured.*,
                {{ twyman.hash_of(['user_hash', 'since_us', 'until_us', 'settled_us']) }} as row_hash,
                {{ twyman.whole('since_us', day_us) }} as first_day,
                {{ twyman.whole('coalesce(until_us, since_us)', day_us) }} as last_day
            from {{ measured }} as measured
            inner join users on measured.user_key = users.user_key
            where measured.table_key = {{ table.key }}
        ) as hashed
        group by first_day, last_day
    ),
{% endfor %}

visits as (
    {{ twyman.visits() }}
),

enrolments as (
    select
        enrolments.analysis_key,
        {{ twyman.whole('min(first_assigned_us)', day_us) }} as first_day,
        {{ twyman.whole('assigned_us', day_us) }} as last_day,
        {{ twyman.fingerprint([
            'user_hash', 'assigned_us', 'first_assigned_us', 'triggered_us',
            'variant_key', 'is_in_two_variants', 'assignment_rows',
        ]) }} as fingerprint
    from {{ ref('twyman_enrolments') }} as enrolments
    inner join users on enrolments.user_key = users.user_key
    left join {{ ref('twyman_triggers') }} as triggers
        on enrolments.analysis_key = triggers.analysis_key
        and enrolments.user_key = triggers.user_key
    group by 1, 3
)

select
    'enrolments' as kind,
    analysis_key as owner_key,
    '' as column_name,
    first_day,
    last_day,
    fingerprint
from enrolments

union all

-- The checks for stale data and for a collapsed day read every visit.
select
    'volume',
    0,
    '',
    {{ twyman.whole('ended_us', day_us) }},
    {{ twyman.whole('started_us', day_us) }},
    {{ twyman.fingerprint(['user_hash', 'source_name', 'started_us', 'ended_us', 'events']) }}
from visits
inner join users on visits.user_key = users.user_key
group by 4, 5

{% for table in plan.tables -%}
    {% for name in table.measures -%}
        union all
        select 'measure', {{ table.key }}, '{{ name }}', first_day, last_day, {{ name }}
        from days_{{ table.key }}
    {% endfor -%}
{% endfor -%}

{% for name, _ in plan.attributes | items -%}
    union all
    select 'attribute', analysis_key, '{{ name }}', 0, 0, {{ twyman.fingerprint(['user_hash', name]) }}
    from {{ attributes }} as attributes
    inner join users on attributes.user_key = users.user_key
    group by analysis_key
{% endfor %}
