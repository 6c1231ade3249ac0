{%- set plan = twyman.plan() -%}

select
    {% for name in plan.centred -%}
        coalesce(avg({{ name }}), 0) as {{ name }},
    {% endfor -%}
    {% for name in plan.extremes -%}
        min({{ name }}) as min_{{ name }},
        max({{ name }}) as max_{{ name }},
    {% endfor -%}
    analysis_key,
    variant_key
from {{ ref('twyman_user_variables') }}
group by analysis_key, variant_key
