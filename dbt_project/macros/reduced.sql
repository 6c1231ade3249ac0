{#
    A user's total of a measure, over the rows where the period's flag is 1 and not null.

    Of rows at one instant, the lowest value is first and the highest is last.
#}
{% macro reduced(measure, period, plan) -%}
    {%- set how = (period.reductions or {}).get(measure, 'sum') -%}
    {%- set value = measure ~ ' * ' ~ period.flag -%}
    {%- if how == 'distinct' -%}
        case when count({{ value }}) > 0 then {{ twyman.double('count(distinct ' ~ value ~ ')') }} end
    {%- elif how == 'wait' -%}
        {%- set wait_us = measure ~ ' - exposed_us' if period.kind == 'during' else 'first_assigned_us - ' ~ measure -%}
        min(case when {{ value }} is not null then greatest({{ wait_us }}, 0) end) / 3600000000
    {%- elif how in ('first', 'last') -%}
        {%- set ranked = twyman.array_of([twyman.double(twyman.row_time(plan)), measure]) -%}
        {{ twyman.element(
            ('(min' if how == 'first' else '(max') ~ '(case when ' ~ value ~ ' is not null then ' ~ ranked ~ ' end))', 2
        ) }}
    {%- else -%}
        {{ how }}({{ value }})
    {%- endif -%}
{%- endmacro %}

{# When a timed row happened. The copy of a page view that only predicts has no `until_us`. #}
{% macro row_time(plan) -%}
    coalesce(until_us, since_us - {{ plan.constants.exposure_lag_us }})
{%- endmacro %}
