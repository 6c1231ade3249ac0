{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() -%}
{%- set members = ref('twyman_series_members') -%}
{%- set measured = ref('twyman_measured_rows') -%}
{%- set shared = 'series_key, segment_key, cohort_key, arm_key, members.user_key, log_scale' %}

with

member_values as (
    select
        {{ shared }},
        false as is_before,
        exposed_us as counted_us,
        log_scale as value,
        log_scale as log_size
    from {{ members }} as members
    where false

    {% for series in plan.series if series.rows -%}
        {%- set before = twyman.in_period('before', none, plan) -%}
        union all

        select
            {{ shared }},
            coalesce({{ before }}, false),
            greatest(since_us, until_us),
            value,
            log_size
        from (
            select
                *,
                {{ series.rows.measure }} as value,
                {{ twyman.log_size(series.rows.measure) }} as log_size
            from {{ measured }}
            where table_key = {{ series.rows.table_key }} and {{ series.rows.measure }} is not null
        ) as measured
        inner join {{ members }} as members on measured.user_key = members.user_key
        where
            series_key = {{ series.key }}
            and ({{ before }} or {{ twyman.in_period('during', series.rows.window, plan) }})
    {% endfor -%}

    {% for series in plan.series if not series.rows -%}
        {% for value in [series.user_value, series.user_value_before] -%}
            union all

            select
                {{ shared }},
                {{ 'false' if loop.first else 'true' }},
                null,
                {{ value }},
                {{ twyman.log_size(value) }}
            from {{ members }} as members
            where series_key = {{ series.key }} and {{ value }} is not null
        {% endfor -%}
    {% endfor %}
)

select
    *,
    -- Earlier values are pooled over the variants.
    case when is_before then -cohort_key else arm_key end as histogram_key,
    {{ twyman.bin_of('value', 'log_size - log_scale') }} as bin
from member_values
