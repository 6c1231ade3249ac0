{#
    A row per step taken. Its `since_us` is the latest start of an ordered chain of steps that
    ends in it, so it counts exactly when some whole chain lies after the exposure.

    One instant can pass several steps, if it has a row for each. `opens_<step>` is the first step
    of the longest such run that ends in a step, and the chain so far comes from earlier instants.
#}
{% macro funnel_rows(spec, plan) -%}
    {%- set names = ['first', 'second', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth',
        'ninth', 'tenth', 'eleventh', 'twelfth'][:spec.steps | length] -%}
    with instants as (
        select
            {%- for name in names %}
            {%- set step = loop.index %}
            greatest(1{% for steps in spec.rivals if steps[-1] <= step %},
                case when count(case when {% for n in steps %}{{ spec.steps[n - 1] }} or {% endfor %}false then 1 end)
                    < {{ steps | length }} then {{ steps[0] + 1 }} else 1 end
            {%- endfor %}) as opens_{{ name }},
            {%- endfor %}
            user_key, until_us, max(since_us) as own_since_us, max(settled_us) as settled_us
        from ({{ twyman.timed_rows(spec.relation, plan) }}) as t
        where {{ spec.where }} and ({{ spec.steps | join(' or ') }}) and until_us is not null
        group by user_key, until_us
    )
    {%- for name in names %},
    after_{{ name }} as (
        select
            *,
            case opens_{{ name }}
                when 1 then own_since_us
                {%- for earlier in names[:loop.index0] %}
                when {{ loop.index + 1 }} then max(since_{{ earlier }}) over (
                    partition by user_key order by until_us rows between unbounded preceding and 1 preceding
                )
                {%- endfor %}
            end as since_{{ name }}
        from {{ 'instants' if loop.first else 'after_' ~ loop.previtem }}
    )
    {%- endfor %}
    select user_key, step, until_us, settled_us, least(chained_us, own_since_us) as since_us
    from (
        select *, case step {% for name in names %}when {{ loop.index }} then since_{{ name }} {% endfor %}end as chained_us
        from after_{{ names[-1] }}
        cross join (values {% for _ in names %}({{ loop.index }}){{ ', ' if not loop.last }}{% endfor %}) as steps (step)
    ) as taken
    where chained_us is not null
{%- endmacro %}

{# Each row old enough to tell, with whether a matching row came soon after. #}
{% macro followed_rows(spec, plan) -%}
    {%- set earlier -%}
        (
            select * from ({{ twyman.timed_rows(spec.relation, plan) }}) as t
            where {{ spec.where }} and _latest_us + {{ spec.latest_us }} < {{ spec.reach_us }}
        ) as earlier
    {%- endset -%}
    {%- set followers -%}
        select 1
        from (
            select * from ({{ twyman.timed_rows(spec.later_relation, plan) }}) as t
            where {{ spec.later_where }} and until_us is not null
        ) as later
        where later.user_key = earlier.user_key
            and {{ twyman.is_later(spec) }}
            and later.until_us <= earlier._latest_us + {{ spec.latest_us }}
            and {{ spec.pair }}
    {%- endset -%}
    {%- set settled = 'cast(null as bigint)' if spec.later_relation.joins
        else 'settled_us + ' ~ spec.latest_us ~ ' + ' ~ plan.constants.session_gap_us -%}
    {{ twyman.flag_matched(
        ['user_key', 'since_us', 'until_us', settled ~ ' as settled_us'],
        earlier, followers, 'is_followed',
    ) }}
{%- endmacro %}

{# Within a day that has no times, any other row may be the later one. A row cannot follow itself. #}
{% macro is_later(spec) -%}
    {%- if spec.soonest_us -%}
        later.until_us > earlier._latest_us
    {%- else -%}
        {%- set later_us = 'later._latest_us' if spec.later_relation.name == 'facts' else 'later.until_us' -%}
        {{ later_us }} >= {{ 'earlier.until_us' if spec.relation.name == 'facts' else 'earlier._latest_us' }}
    {%- endif -%}
{%- endmacro %}
