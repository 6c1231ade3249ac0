{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}
{%- set enrolments = ref('twyman_enrolments') -%}

{% for trigger in plan.triggers -%}
    select
        enrolments.analysis_key,
        enrolments.user_key,
        min(greatest(qualifying.until_us, enrolments.assigned_us)) as triggered_us
    from (
        select
            user_key,
            since_us,
            until_us
        from ({{ twyman.timed_rows(trigger.relation, plan) }}) as timed
        where {{ trigger.where }} and until_us is not null
    ) as qualifying
    inner join {{ enrolments }} as enrolments
        on qualifying.user_key = enrolments.user_key
        and qualifying.since_us >= enrolments.assigned_us
    where enrolments.analysis_key in ({{ trigger.analysis_keys | join(', ') }})
    group by 1, 2

    union all
{% endfor %}

select
    analysis_key,
    user_key,
    assigned_us as triggered_us
from {{ enrolments }}
where false
