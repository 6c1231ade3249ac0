{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}
{%- set exposures = ref('twyman_exposures') -%}
{%- set week_us = 7 * (plan.constants.day_us or 1) -%}

select
    {% for name in ['experiment_id', 'kind', 'review_key', 'field', 'text'] -%}
        {{ twyman.text('null') }} as {{ name }},
    {% endfor -%}
    cast(null as bigint) as week
from {{ exposures }}
where false

{% for sample in plan.samples -%}
    {%- set candidates -%}
        {% if sample.kind == 'weekly' -%}
            {%- set week = '1 + ' ~ twyman.whole('since_us - ' ~ sample.starts_us, week_us) -%}
            select timed.*, {{ week }} as _week
            from ({{ twyman.timed_rows(sample.relation, plan) }}) as timed
            inner join {{ exposures }} as exposures on timed.user_key = exposures.user_key
            where
                exposures.analysis_key in ({{ sample.analysis_keys | join(', ') }})
                and since_us >= exposed_us and since_us < ends_us
                -- Only finished weeks, so that a sample never changes under its reviewers.
                and least({{ sample.starts_us }} + ({{ week }}) * {{ week_us }}, {{ sample.ends_us }})
                <= {{ plan.constants.as_of_us }}
        {%- else -%}
            select *, cast(null as bigint) as _week
            from ({{ twyman.fact_rows(sample.relation) }}) as cases
            where {{ sample.where }}
        {%- endif %}
    {%- endset -%}

    {% for field, text in sample.fields | items -%}
        union all

        select {{ sample.experiment_id }}, '{{ sample.kind }}', review_key, {{ field }}, text, _week
        from (
            select
                _week,
                {{ sample.key }} as review_key,
                min({{ text }}) as text,
                -- The key is a hash, so its order is a random one that every run repeats.
                row_number() over (partition by _week order by {{ sample.key }}) as draw
            from ({{ candidates }}) as candidates
            where {{ sample.key }} is not null
            group by _week, {{ sample.key }}
        ) as drawn
        where draw <= {{ sample.size }}
    {% endfor -%}

    {% for kind, text in sample.secrets -%}
        union all

        -- From every row, since one person can name another.
        select distinct {{ sample.experiment_id }}, '{{ kind }}', null, null, {{ text }}, cast(null as bigint)
        from ({{ twyman.fact_rows(sample.relation) }}) as everyone
        where {{ text }} is not null
    {% endfor -%}
{% endfor %}
