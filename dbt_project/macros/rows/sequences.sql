{#
    A row per step taken. Its `since_us` is the latest start of an ordered chain of steps that
    ends in it, so it counts exactly when some whole chain lies after the exposure.
#}
{% macro funnel_rows(spec, plan) -%}
    with chain_1 as (
        {%- for condition in spec.steps %}
        select
            user_key, {{ loop.index }} as step, since_us as taken_us, until_us, settled_us,
            {{ 'since_us' if loop.first else 'cast(null as bigint)' }} as since_us
        from ({{ twyman.timed_rows(spec.relation, plan) }}) as t
        where {{ spec.where }} and {{ condition }} and until_us is not null
        {{ 'union all' if not loop.last }}
        {%- endfor %}
    )
    {%- for step in range(2, spec.steps | length + 1) %},
    chain_{{ step }} as (
        select
            user_key, step, taken_us, until_us, settled_us,
            case
                when step <> {{ step }} then since_us
                else max(case when step = {{ step - 1 }} then since_us end)
                    over (partition by user_key order by taken_us)
            end as since_us
        from chain_{{ step - 1 }}
    )
    {%- endfor %}
    select * from chain_{{ spec.steps | length }}
{%- endmacro %}

{# Each row old enough to tell, with whether a matching row came soon after. #}
{% macro followed_rows(spec, plan) -%}
    {%- set earlier -%}
        (
            select * from ({{ twyman.timed_rows(spec.relation, plan) }}) as t
            where {{ spec.where }} and since_us + {{ spec.latest_us }} < {{ plan.constants.as_of_us }}
        ) as earlier
    {%- endset -%}
    {%- set followers -%}
        select 1
        from (
            select * from ({{ twyman.timed_rows(spec.later_relation, plan) }}) as t
            where {{ spec.later_where }} and until_us is not null
        ) as later
        where later.user_key = earlier.user_key
            and later.until_us >= earlier.since_us + {{ spec.soonest_us }}
            and later.until_us <= earlier.since_us + {{ spec.latest_us }}
            and {{ spec.pair }}
    {%- endset -%}
    {%- set settled = 'settled_us + ' ~ spec.latest_us ~ ' + ' ~ plan.constants.session_gap_us -%}
    {{ twyman.flag_matched(
        ['user_key', 'since_us', 'until_us', settled ~ ' as settled_us'],
        earlier, followers, 'is_followed',
    ) }}
{%- endmacro %}
