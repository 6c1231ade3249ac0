{%- set plan = twyman.plan() -%}
{%- set terms = [] -%}
{%- for term in plan.terms or [[none, []]] %}{% do terms.append(twyman.term_sum(term)) %}{% endfor -%}

with

-- Products of raw values would lose a small variance beside a large mean.
centred as (
    select
        {% for name, _ in plan.variables | items -%}
            users.{{ name }}{{ ' - centres.' ~ name ~ ' as ' ~ name if name in plan.centred }},
        {% endfor -%}
        {{ twyman.listed(plan.populations) }}
        {{ twyman.listed(plan.segments) }}
        users.analysis_key,
        users.variant_key
    from {{ ref('twyman_user_variables') }} as users
    inner join {{ ref('twyman_centres') }} as centres
        on users.analysis_key = centres.analysis_key and users.variant_key = centres.variant_key
),

-- One pass over users serves every segment: each is a sum of these cells.
cells as (
    select
        {{ twyman.packed(terms, 'term') }}
        {{ twyman.listed(plan.segments) }}
        analysis_key,
        variant_key
    from centred
    group by {{ twyman.listed(plan.segments) }} analysis_key, variant_key
),

arms as (
    select
        cells.analysis_key,
        segments.segment_key,
        {{ twyman.segment_value(plan) }} as segment_value,
        cells.variant_key,
        {{ twyman.packed_sums('term', terms | length) }} as sums
    from cells
    inner join ({{ plan.literal_tables.segments }}) as segments
        on cells.analysis_key = segments.analysis_key
    group by 1, 2, 3, 4
)

select
    *,
    cast(dense_rank() over (order by analysis_key, segment_key, segment_value) as int) as cohort_key,
    cast(row_number() over (order by analysis_key, segment_key, segment_value, variant_key) as int)
        as arm_key
from arms
