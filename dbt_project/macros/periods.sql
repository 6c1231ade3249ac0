{# Whether a timed row belongs to a period of the exposure that it is joined to. #}
{% macro in_period(period, plan) -%}
    {%- if period.kind in ('before', 'long') -%}
        (settled_us <= first_assigned_us
            and since_us >= first_assigned_us - {{ plan.constants['history_us' if period.kind == 'long' else 'pre_period_us'] }})
    {%- elif period.until_us -%}
        (since_us >= exposed_us + {{ period.after_us }} and until_us <= exposed_us + {{ period.until_us }})
    {%- else -%}
        (since_us >= exposed_us and until_us < ends_us)
    {%- endif -%}
    {%- if period.follow_up_us or (period.until_us and plan.designs and plan.designs.has_phases) %}
        and until_us + {{ period.follow_up_us }} < stopped_us
    {%- endif -%}
{%- endmacro %}

{# A bound on the rows of some periods, which spares the join all other history. #}
{% macro near_exposure(periods, plan) -%}
    {%- if periods | length == 1 -%}
        {{ twyman.in_period(periods[0], plan) }}
    {%- else -%}
        {%- set kinds = periods | map(attribute='kind') | list -%}
        {%- set history_us = [plan.constants.pre_period_us, plan.constants.history_us if 'long' in kinds else 0] | max -%}
        {%- set windows = periods | map(attribute='until_us') | select | list -%}
        since_us >= {{ 'first_assigned_us - ' ~ history_us if 'before' in kinds or 'long' in kinds else 'exposed_us' }}
        and coalesce(until_us, since_us) < ends_us + {{ (windows + [0]) | max }}
    {%- endif -%}
{%- endmacro %}

{# The exposures of the analyses that this run computes. #}
{% macro computed_exposures(where='true') -%}
    (
        select * from {{ ref('twyman_exposures') }}
        where {{ where }} and analysis_key in (select analysis_key from {{ ref('twyman_computed_analyses') }})
    )
{%- endmacro %}

{#
    What a user's totals depend on. One who meets several experiments at once has the same in all,
    unless their assignments are the outcomes. No row is later than the run, so ends to come are alike.
#}
{% macro span_of(exposures, plan) %}
    {% set span = {'ends_us': 'least(' ~ exposures ~ '.ends_us, ' ~ plan.constants.as_of_us ~ ')'} %}
    {% for name in ['first_assigned_us', 'exposed_us', 'stopped_us'] %}
        {% do span.update({name: exposures ~ '.' ~ name}) %}
    {% endfor %}
    {% if 'assignments' in plan.passes | map(attribute='table') %}
        {% do span.update({'own_analysis_key': exposures ~ '.analysis_key'}) %}
    {% endif %}
    {{ return(span) }}
{% endmacro %}

{# How far the project's clocks are ahead of UTC. Engines' own zone tables differ. #}
{% macro utc_offset(time_us, plan) -%}
    {%- set calendar = plan.constants.calendar or {'offsets_us': [0]} -%}
    {%- if calendar.changes_us -%}
        case {% for change_us in calendar.changes_us -%}
            when {{ time_us }} < {{ change_us }} then {{ calendar.offsets_us[loop.index0] }}
        {% endfor %} else {{ calendar.offsets_us[-1] }} end
    {%- else -%}
        ({{ calendar.offsets_us[0] }})
    {%- endif -%}
{%- endmacro %}

{# Local days, counted from 1970. #}
{% macro day_of(time_us, plan) -%}
    cast({{ twyman.whole(time_us ~ ' + ' ~ twyman.utc_offset(time_us, plan), plan.constants.day_us) }} as int)
{%- endmacro %}

{# The last microsecond of the day that starts at a time. #}
{% macro day_end(midnight_us, plan) -%}
    {%- set next_us = midnight_us ~ ' + ' ~ plan.constants.day_us -%}
    ({{ next_us }} - 1 + {{ twyman.utc_offset(midnight_us, plan) }} - {{ twyman.utc_offset(next_us, plan) }})
{%- endmacro %}
