{%- set plan = twyman.plan() -%}

with

percentiles as (
    select
        {% for cutoff in plan.cutoffs -%}
            {{ twyman.percentiles(cutoff.sql, cutoff.levels) }} as {{ cutoff.name }},
        {% endfor -%}
        analysis_key
    from {{ ref('twyman_user_totals') }}
    group by analysis_key
)

select
    {% for cutoff in plan.cutoffs -%}
        {% for _ in cutoff.levels -%}
            {{ twyman.element(cutoff.name, loop.index) }} as {{ cutoff.name }}_{{ loop.index }},
        {% endfor -%}
    {% endfor -%}
    analysis_key
from percentiles
