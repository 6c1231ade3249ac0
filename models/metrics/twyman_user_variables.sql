{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() -%}
{%- set totals = ref('twyman_user_totals') %}

select
    {% for name, sql in plan.variables | items -%}
        {{ twyman.double(sql) }} as {{ name }},
    {% endfor -%}
    {% for name, sql in plan.populations | items -%}
        {{ sql }} as {{ name }},
    {% endfor -%}
    {% for name, sql in plan.segments | items -%}
        {{ sql }} as {{ name }},
    {% endfor -%}
    totals.analysis_key,
    totals.user_key,
    totals.variant_key,
    totals.first_assigned_us,
    totals.exposed_us,
    totals.ends_us
from {{ totals }} as totals
left join {{ ref('twyman_cutoffs') }} as cutoffs on totals.analysis_key = cutoffs.analysis_key
{% for category in plan.categories -%}
    left join (
        select
            analysis_key,
            {{ category }} as category,
            row_number() over (partition by analysis_key order by count(*) desc, md5({{ category }}))
                as {{ category }}_rank
        from {{ totals }}
        group by analysis_key, {{ category }}
    ) as ranks_{{ loop.index }}
        on totals.analysis_key = ranks_{{ loop.index }}.analysis_key
        and totals.{{ category }} = ranks_{{ loop.index }}.category
{% endfor %}
