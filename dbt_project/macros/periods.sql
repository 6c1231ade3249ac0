{# Whether a timed row belongs to a period of the exposure that it is joined to. #}
{% macro in_period(period, window, plan) -%}
    {%- if period == 'before' -%}
        (settled_us <= first_assigned_us
            and since_us >= first_assigned_us - {{ plan.constants.pre_period_us }})
    {%- elif period == 'during' -%}
        (since_us >= exposed_us + {{ window.after_us }} and {% if window.until_us -%}
            until_us <= exposed_us + {{ window.until_us }}
        {%- else -%}
            until_us < ends_us
        {%- endif %})
    {%- else -%}
        (since_us >= exposed_us
            and until_us {{ '<' if period == 'early' else '>=' }} early_ends_us
            and until_us < late_ends_us)
    {%- endif -%}
{%- endmacro %}

{# A loose bound on the rows of some totals, which spares the join all other history. #}
{% macro near_exposure(totals, plan) -%}
    {%- set windows = totals | map(attribute='window.until_us') | select | list -%}
    {% if totals | selectattr('period', 'eq', 'before') | list -%}
        since_us >= first_assigned_us - {{ plan.constants.pre_period_us }}
    {%- else -%}
        since_us >= exposed_us
    {%- endif %}
    and coalesce(until_us, since_us) < ends_us + {{ (windows + [0]) | max }}
{%- endmacro %}

{# Days are UTC, counted from 1970. #}
{% macro day_of(time_us, plan) -%}
    cast({{ twyman.whole(time_us, plan.constants.day_us) }} as int)
{%- endmacro %}
