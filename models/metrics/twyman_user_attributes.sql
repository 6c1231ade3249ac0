{%- set plan = twyman.tried_plan() -%}
{%- set attributes = plan.attributes or {} -%}

with

assignments as (
    select
        *,
        {{ twyman.from_micros('_assigned_us') }} as assigned_at
    from {{ ref('twyman_stg_assignments') }}
    where _reason is null and {{ 'true' if attributes else 'false' }}
),

evaluated as (
    select
        {% for name, sql in attributes | items -%}
            {{ sql }} as {{ name }},
        {% endfor -%}
        user_id,
        _experiment_key as experiment_key,
        _assigned_us,
        _row
    from assignments
),

ranked as (
    select
        *,
        row_number() over (
            partition by experiment_key, user_id
            order by _assigned_us, _row {%- for name in attributes %}, {{ name }} nulls last{% endfor %}
        ) as repeat_number
    from evaluated
)

select
    {{ twyman.listed(attributes, 'ranked.') }}
    analyses.analysis_key,
    users.user_key
from ranked
inner join {{ ref('twyman_analyses') }} as analyses
    on ranked.experiment_key = analyses.experiment_key
inner join {{ ref('twyman_users') }} as users on ranked.user_id = users.user_id
where ranked.repeat_number = 1
