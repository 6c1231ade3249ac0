{{ config(materialized='view', alias=twyman.public_name('user_metrics')) }}

select
    variants.experiment_id,
    users.user_id,
    variants.variant,
    {% if twyman.plan().designs -%}
        totals.unit_id,
        totals.phase_key + 1 as phase,
    {% endif -%}
    {% for name, sql in twyman.plan().user_metrics | items -%}
        {{ twyman.double(sql) }} as {{ name }},
    {% endfor -%}
    {{ twyman.from_micros('totals.exposed_us') }} as exposed_at
from {{ ref('twyman_user_totals') }} as totals
inner join {{ ref('twyman_users') }} as users on totals.user_key = users.user_key
inner join {{ ref('twyman_analyses') }} as analyses on totals.analysis_key = analyses.analysis_key
inner join {{ ref('twyman_variants') }} as variants
    on analyses.experiment_key = variants.experiment_key
    and totals.variant_key = variants.variant_key
where analyses.is_latest
