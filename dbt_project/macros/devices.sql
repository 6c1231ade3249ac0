{# Each row that shows a device in use, with its account if it names one. None unless devices are the unit. #}
{% macro device_sightings(plan) -%}
    {%- set has = plan.assignments.columns or {} -%}
    select * from (
        select
            {{ twyman.text('null') }} as anonymous_id,
            {{ twyman.text('null') }} as user_id,
            0 as experiment_key,
            cast(null as bigint) as seen_us
        {% if plan.constants.by_device -%}
            {% for rows in [plan.events.sql, plan.facts.sql] -%}
                union all
                select anonymous_id, user_id, null, {{ twyman.last_moment('_is_date', plan) }}
                from ({{ rows }}) as timed
                where _problem is null
            {% endfor -%}
            union all
            select anonymous_id, user_id, experiment_key, coalesce({{ twyman.to_micros('assigned_at') }}, starts_us)
            from ({{ plan.assignments.sql }}) as assignments
            left join ({{ plan.literal_tables.variants }}) as experiments
                on experiments.variant_key = 0 and experiments.experiment_id
                = {{ 'assignments.experiment_id' if 'experiment_id' in has else plan.constants.only_experiment }}
            where _problem is null
        {%- endif %}
    ) as sightings
    where anonymous_id is not null and seen_us < {{ plan.constants.as_of_us }}
{%- endmacro %}

{# A row with a date and no time lasts until the end of that day. #}
{% macro last_moment(is_date, plan) -%}
    {%- set time_us = twyman.to_micros('occurred_at') -%}
    case when {{ is_date }} then {{ twyman.day_end(time_us, plan) }} else {{ time_us }} end
{%- endmacro %}

{# Rows with `_user_id`: their own device, or else the one that their account was on. #}
{% macro on_devices(rows, is_date, plan) -%}
    select
        unidentified.*,
        coalesce(
            unidentified.anonymous_id,
            case when {{ twyman.to_micros('occurred_at') }} <= spells.in_use_until_us
                then spells.device_id else spells.first_device_id
            end,
            '{{ twyman.no_device() }}' || unidentified.user_id
        ) as _user_id
    from ({{ rows }}) as unidentified
    left join {{ ref('twyman_device_spells') }} as spells
        on case when unidentified.anonymous_id is null then unidentified.user_id end = spells.account_id
        and {{ twyman.last_moment(is_date, plan) }} >= spells.since_us
        and {{ twyman.last_moment(is_date, plan) }} < spells.until_us
{%- endmacro %}

{# Starts the id of rows that reach no device, so that account 17 never passes for device 17. #}
{% macro no_device() %}{{ return('no device for ') }}{% endmacro %}
