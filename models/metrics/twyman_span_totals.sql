{{ config(post_hook='{{ twyman.add_later_slices() }}') }}
{%- set plan = twyman.plan() -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set span = twyman.span_of('exposures', plan) %}

with

spans as (
    select
        {% for name, sql in span | items -%}
            {{ sql }} as {{ name }},
        {% endfor -%}
        user_key,
        min(analysis_key) as analysis_key
    from {{ twyman.computed_exposures(twyman.in_slice()) }} as exposures
    group by {{ twyman.listed(span.values()) }} user_key
)

{#- Each pass over a table gives many metrics, for every experiment. -#}
{%- for pass in plan.passes -%}
    ,

    {{ pass.name }} as (
        select
            {% for period in pass.periods -%}
                {% for total, measure in period.totals | items -%}
                    {{ twyman.reduced(measure, period, plan) }} as {{ total }},
                {% endfor -%}
            {% endfor -%}
            analysis_key,
            user_key
        from (
            select
                {% for period in pass.periods -%}
                    case when {{ twyman.in_period(period, plan) }} then {{ twyman.double(1) }} end
                        as {{ period.flag }},
                {% endfor -%}
                spans.analysis_key,
                spans.first_assigned_us,
                spans.exposed_us,
                measured.*
            from {{ measured }} as measured
            inner join spans
                on measured.user_key = spans.user_key
                {{ 'and only_analysis_key = analysis_key' if pass.table == 'assignments' }}
            where table_name = '{{ pass.table }}' and {{ twyman.near_exposure(pass.periods, plan) }}
        ) as placed
        group by analysis_key, user_key
    )
{%- endfor %}

select
    {% for pass in plan.passes -%}
        {% for period in pass.periods %}{{ twyman.listed(period.totals) }}{% endfor %}
    {% endfor -%}
    {{ twyman.listed(span, 'spans.') }}
    spans.user_key
from spans
{% for pass in plan.passes -%}
    left join {{ pass.name }}
        on spans.analysis_key = {{ pass.name }}.analysis_key and spans.user_key = {{ pass.name }}.user_key
{% endfor -%}
{{ twyman.in_order_of('spans.user_key') }}
