{# The latest of some times, mostly null, up to and including each row's `occurred_us`. #}
{% macro latest_so_far(time_us, partition) -%}
    {{ adapter.dispatch('latest', 'twyman')(time_us) }}
        over (partition by {{ partition }} order by occurred_us)
{%- endmacro %}

{% macro default__latest(time_us) %}max({{ time_us }}){% endmacro %}
{% macro duckdb__latest(time_us) %}last_value({{ time_us }} ignore nulls){% endmacro %}

{# Whether a row that meets the condition comes strictly later, and under `gap_us` later. #}
{% macro is_followed_soon(condition, gap_us, partition) -%}
    {{ adapter.dispatch('is_followed_soon', 'twyman')(condition, gap_us, partition) }}
{%- endmacro %}

{% macro default__is_followed_soon(condition, gap_us, partition) -%}
    count(case when {{ condition }} then 1 end) over (
        partition by {{ partition }} order by occurred_us
        range between 1 following and {{ gap_us - 1 }} following
    ) > 0
{%- endmacro %}

{% macro duckdb__is_followed_soon(condition, gap_us, partition) -%}
    coalesce(first_value(case when {{ condition }} then occurred_us end ignore nulls) over (
        partition by {{ partition }} order by occurred_us
        groups between 1 following and unbounded following
    ) < occurred_us + {{ gap_us }}, false)
{%- endmacro %}
