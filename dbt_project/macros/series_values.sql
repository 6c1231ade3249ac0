{#
    Each value of each series, once for every arm that it counts in, with its histogram and bin.
    It is a macro so that `wanted`, a test of `log_size` or `members`, drops rows before they multiply.
#}
{% macro series_values(plan, periods=['during', 'before'], wanted='true') -%}
{%- set members = ref('twyman_series_members') -%}
{%- set totals = ref('twyman_user_totals') -%}
{%- set measured = ref('twyman_measured_rows') -%}
(
    select
        {{ twyman.listed(plan.series_features) }}
        series_key,
        segment_key,
        arm_key,
        user_key,
        arm_key as histogram_key,
        log_scale as value,
        segment_key as bin,
        segment_key as day_number
    from {{ members }}
    where false

    {% for series in plan.series %}{% for period in periods -%}
        {%- set value = series.rows.measure if series.rows
            else series.user_value if period == 'during' else series.user_value_before -%}
        union all

        select
            {{ twyman.listed(plan.series_features) }}
            {{ series.key }},
            segment_key,
            arm_key,
            members.user_key,
            {#- Earlier values are pooled over the variants. #}
            {{ 'arm_key' if period == 'during' else '-cohort_key' }},
            value,
            {{ twyman.bin_of('log_size - log_scale') }},
            {{ 'day_number' if series.rows and period == 'during' else 'null' }}
        {% if series.rows -%}
            from (
                select
                    *,
                    {{ twyman.sized(value) }},
                    {{ twyman.day_of('greatest(since_us, until_us)', plan) }} as day_number
                from {{ measured }}
                where
                    table_key = {{ series.rows.table_key }}
                    and since_us >= (select min(first_assigned_us) from {{ totals }})
                        - {{ plan.constants.pre_period_us }}
            ) as measured
            inner join {{ members }} as members
                on measured.user_key = members.user_key
                and {{ twyman.in_period(period, series.rows.window, plan) }}
        {%- else -%}
            from (select *, {{ twyman.sized(value) }} from {{ members }}) as members
        {%- endif %}
        where series_key = {{ series.key }} and value is not null and {{ wanted }}
    {% endfor %}{% endfor %}
)
{%- endmacro %}
