{%- set plan = twyman.plan() -%}
{%- set daily = plan.daily -%}
{%- set users -%}
    (
        select * from {{ ref('twyman_user_totals') }}
        where analysis_key in ({{ twyman.listed(daily.analysis_keys) }} 0)
    )
{%- endset -%}
{%- set measured = ref('twyman_measured_rows') -%}

with

counted as (
    -- Every user has a row on the day of exposure, active or not.
    select
        {% for total in daily.totals -%}
            {{ twyman.double('null') }} as {{ total.name }},
        {% endfor -%}
        {{ twyman.listed(daily.attributes) }}
        analysis_key,
        user_key,
        variant_key,
        exposed_us,
        exposed_us as counted_us
    from {{ users }} as users

    {% for table_key, totals in daily.totals | groupby('table_key') -%}
        union all

        select
            {% for total in daily.totals -%}
                {%- set counts = total in totals and twyman.in_period('during', total.window, plan) -%}
                case when {{ counts or 'false' }} then {{ total.measure }} end,
            {% endfor -%}
            {{ twyman.listed(daily.attributes) }}
            users.analysis_key,
            users.user_key,
            users.variant_key,
            users.exposed_us,
            greatest(since_us, until_us)
        from {{ measured }} as measured
        inner join {{ users }} as users on measured.user_key = users.user_key
        where
            measured.table_key = {{ table_key }}
            and coalesce({{ twyman.listed(totals | map(attribute='measure')) }} null) is not null
            and {{ twyman.near_exposure(totals, plan) }}
    {% endfor %}
)

select
    {% for total in daily.totals -%}
        sum({{ total.name }}) as {{ total.name }},
    {% endfor -%}
    {% for name in daily.attributes -%}
        max({{ name }}) as {{ name }},
    {% endfor -%}
    analysis_key,
    user_key,
    min(variant_key) as variant_key,
    min(exposed_us) as exposed_us,
    {{ twyman.day_of('counted_us', plan) }} as day_number
from counted
group by analysis_key, user_key, {{ twyman.day_of('counted_us', plan) }}
