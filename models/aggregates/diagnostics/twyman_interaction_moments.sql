{%- set plan = twyman.plan() -%}
{%- set wanted = (plan.diagnostics or {}).interaction or {} -%}
{#- What ended before any computed experiment began is nobody's neighbour. -#}
{%- set exposures -%}
    (
        select * from {{ ref('twyman_exposures') }}
        where ends_us > (
            select min(starts_us) from analyses
            where analysis_key in (select analysis_key from {{ ref('twyman_centres') }})
        )
    )
{%- endset -%}

{%- set stretch -%}
    case when false then 0
        {% for end_us in wanted.earlier_ends_us %}when exposed_us < {{ end_us }} then {{ loop.index }} {% endfor %}
        else 0
    end
{%- endset -%}

with

analyses as (
    {{ plan.literal_tables.analyses }}
),

-- Users who entered the same arms, each on the same side of every end, have the same neighbours.
-- Summing within such a pattern first spares a join of every exposure to every other.
patterns as (
    select
        user_key,
        {{ twyman.fingerprint(
            ['(cast(analysis_key as bigint) * 64 + variant_key) * 1000000 + ' ~ stretch]
        ) }} as pattern
    from {{ exposures }} as exposures
    where {{ 'true' if wanted.primaries else 'false' }}
    group by user_key
    having count(*) > 1
),

outcomes as (
    select
        {% for name in ['y', 'd'] -%}
            {%- set position = loop.index0 -%}
            case when false then null
                {% for primary in wanted.primaries if primary.outcomes | length > position -%}
                    when users.analysis_key in ({{ primary.analysis_keys | join(', ') }})
                        then users.{{ primary.outcomes[position] }}
                            - centres.{{ primary.outcomes[position] }}
                {% endfor -%}
                else {{ twyman.double('null' if loop.first else '0') }}
            end as {{ name }},
        {% endfor -%}
        case when false then false
            {% for primary in wanted.primaries -%}
                when users.analysis_key in ({{ primary.analysis_keys | join(', ') }})
                    then users.{{ primary.outcomes[0] }} <> 0
            {% endfor -%}
        end as is_active,
        users.analysis_key,
        users.variant_key,
        users.user_key
    from {{ ref('twyman_user_variables') }} as users
    inner join {{ ref('twyman_centres') }} as centres
        on users.analysis_key = centres.analysis_key and users.variant_key = centres.variant_key
),

cells as (
    select
        {% for term in wanted.terms -%}
            {{ twyman.term_sum(term) }} as term_{{ loop.index }},
        {% endfor -%}
        {{ twyman.count_if('is_active') }} as active_users,
        outcomes.analysis_key,
        outcomes.variant_key,
        min(outcomes.user_key) as example_user_key
    from outcomes
    inner join patterns on outcomes.user_key = patterns.user_key
    where y is not null
    group by outcomes.analysis_key, outcomes.variant_key, patterns.pattern
),

{%- set sums = [] -%}
{%- for _ in wanted.terms %}{% do sums.append('sum(term_' ~ loop.index ~ ')') %}{% endfor %}

shared as (
    select
        cells.analysis_key,
        cells.variant_key,
        theirs.analysis_key as neighbour_key,
        theirs.variant_key as neighbour_variant_key,
        cast(sum(cells.active_users) as bigint) as active_users,
        sum(sum(term_1)) over (partition by cells.analysis_key, theirs.analysis_key) as shared_users,
        {{ twyman.array_of(sums) }} as sums
    from cells
    inner join analyses as ours on cells.analysis_key = ours.analysis_key
    inner join {{ exposures }} as theirs on cells.example_user_key = theirs.user_key
    where
        theirs.analysis_key <> cells.analysis_key
        and theirs.exposed_us < ours.ends_us
        and theirs.ends_us > ours.starts_us
    group by 1, 2, 3, 4
),

-- Another experiment counts once, in its latest stage.
ranked as (
    select
        shared.*,
        variants.experiment_id as neighbour,
        variants.variant as neighbour_variant,
        dense_rank() over (
            partition by shared.analysis_key
            order by shared.shared_users desc, shared.neighbour_key asc
        ) as neighbour_rank
    from shared
    inner join analyses as ours on shared.analysis_key = ours.analysis_key
    inner join analyses as theirs on shared.neighbour_key = theirs.analysis_key
    inner join ({{ plan.literal_tables.variants }}) as variants
        on theirs.experiment_key = variants.experiment_key
        and shared.neighbour_variant_key = variants.variant_key
    where theirs.is_latest and theirs.experiment_key <> ours.experiment_key
)

select * from ranked
where neighbour_rank <= {{ wanted.most_neighbours or 0 }}
