{%- set plan = twyman.plan() -%}
{%- set wanted = (plan.diagnostics or {}).outliers or {} -%}
{%- set candidates = wanted.candidates or [] -%}

with

-- The centred moments already say which few metrics have users extreme enough to look at.
flagged as (
    select distinct
        moments.analysis_key,
        numbers.candidate
    from {{ ref('twyman_moments') }} as moments
    inner join {{ ref('twyman_centres') }} as centres
        on moments.analysis_key = centres.analysis_key and moments.variant_key = centres.variant_key
    cross join (
        values (0){% for _ in candidates %}, ({{ loop.index }}){% endfor %}
    ) as numbers (candidate)
    where moments.segment_key = 0 and case numbers.candidate
        when 0 then false
        {% for candidate in candidates -%}
            {%- set users = twyman.element('sums', candidate.users_position) -%}
            when {{ loop.index }} then
                moments.analysis_key in ({{ candidate.analysis_keys | join(', ') }})
                and {{ users }} >= {{ wanted.least_users }}
                and (false {% for name, position in candidate.squares_positions | items -%}
                    or power(greatest(max_{{ name }} - {{ name }}, {{ name }} - min_{{ name }}), 2)
                    > {{ twyman.element('sums', position) }} * least(
                        {{ wanted.large_share }},
                        greatest({{ wanted.small_share }}, {{ wanted.deviations ** 2 }} / nullif({{ users }}, 0))
                    )
                {% endfor %})
        {% endfor -%}
    end
),

outcomes as (
    select
        {% for name in ['y', 'd'] -%}
            {%- set position = loop.index0 -%}
            case flagged.candidate
                when 0 then null
                {% for candidate in candidates -%}
                    when {{ loop.index }} then {{ candidate.outcomes[position] or 1 }}
                {% endfor -%}
                else {{ twyman.double('null') }}
            end as {{ name }},
        {% endfor -%}
        flagged.candidate in (
            0{% for c in candidates %}{{ ', ' ~ loop.index if c.squares_positions | length > 1 }}{% endfor %}
        ) as is_pooled,
        flagged.candidate,
        users.analysis_key,
        users.variant_key
    from {{ ref('twyman_user_variables') }} as users
    inner join flagged on users.analysis_key = flagged.analysis_key
),

caps as (
    select
        analysis_key,
        candidate,
        {{ twyman.percentiles('case when y > 0 then y end', [wanted.cap_level]) }} as y_caps,
        {{ twyman.percentiles('case when d > 0 then d end', [wanted.cap_level]) }} as d_caps
    from outcomes
    group by analysis_key, candidate
),

{%- set y_cap, d_cap = twyman.element('y_caps', 1), twyman.element('d_caps', 1) %}

weighted as (
    select
        outcomes.*,
        coalesce({{ y_cap }}, 0) as cap,
        least(
            case when y > {{ y_cap }} then {{ y_cap }} / y else 1 end,
            case when d > {{ d_cap }} then {{ d_cap }} / d else 1 end
        ) as weight
    from outcomes
    inner join caps
        on outcomes.analysis_key = caps.analysis_key and outcomes.candidate = caps.candidate
    where y is not null
),

-- Both sides of a pooled ratio shrink together. Sums are of y less the cap, for precision.
capped as (
    select
        analysis_key,
        candidate,
        variant_key,
        cap,
        weight,
        y * weight - cap as y,
        case when is_pooled then d * weight else d end as d
    from weighted
)

select
    analysis_key,
    candidate,
    variant_key,
    max(cap) as cap,
    {{ twyman.count_if('weight < 1') }} as capped_users,
    {{ twyman.term_sums(wanted.terms) }} as sums
from capped
group by analysis_key, candidate, variant_key
