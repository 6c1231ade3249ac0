{%- set plan = twyman.plan() -%}
{%- do twyman.activity_relations() -%}

with

attempts as (
    select
        {% for name in ['experiment_id', 'stage', 'case_id', 'case_group'] -%}
            {{ twyman.text('null') }} as {{ name }},
        {% endfor -%}
        0 as control_passed,
        0 as treatment_passed,
        0 as side_effect
    from {{ ref('twyman_stg_facts') }}
    where false

    {% for gate in plan.evaluations -%}
        union all

        select
            {{ gate.experiment_id }},
            '{{ gate.stage }}',
            {{ gate.case_id }},
            {{ gate.case_group }},
            {{ gate.control_passed }},
            {{ gate.treatment_passed }},
            {{ gate.side_effect }}
        from ({{ twyman.fact_rows(gate.relation) }}) as cases
    {% endfor %}
),

-- A case that was tried several times passes only if every try did.
cases as (
    select
        experiment_id,
        stage,
        case_id,
        max(case_group) as case_group,
        min(control_passed) >= 1 as control_passed,
        min(treatment_passed) >= 1 as treatment_passed,
        max(side_effect) > 0 as has_side_effect
    from attempts
    group by 1, 2, 3
)

select
    experiment_id,
    stage,
    case_group,
    {{ twyman.count_if('control_passed is not null and treatment_passed is not null') }} as cases,
    {{ twyman.count_if('control_passed is null or treatment_passed is null') }} as unpaired,
    {{ twyman.count_if('control_passed and treatment_passed is not null') }} as control_passed,
    {{ twyman.count_if('treatment_passed and not control_passed') }} as fixed,
    {{ twyman.count_if('control_passed and not treatment_passed') }} as broken,
    {{ twyman.count_if('has_side_effect') }} as side_effects,
    min(case when control_passed and not treatment_passed then case_id end) as broken_example
from cases
group by 1, 2, 3
