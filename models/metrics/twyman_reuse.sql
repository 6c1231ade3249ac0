{%- set plan = twyman.plan() -%}
{%- set history = twyman.as_last_left('twyman_history') -%}
{%- do twyman.require_known_format(history, plan) -%}

with

experiments as (
    select
        experiments.*,
        md5(definitions_signature || coalesce(data_signature, '')) as signature
    from ({{ plan.literal_tables.experiments }}) as experiments
    left join {{ ref('twyman_signatures') }} as signatures
        on experiments.experiment_id = signatures.experiment_id
),

stored as (
    {% if history -%}
        select
            experiment_id,
            signature,
            is_final,
            commitments,
            conclusions,
            as_of,
            run_id,
            coalesce(computed_in_run, run_id) as computed_in_run
        from {{ history }}
        where table_name = 'experiments' and is_demo = {{ plan.constants.is_demo or 'false' }}
    {%- else -%}
        {{ plan.literal_tables.no_history }}
    {%- endif %}
),

-- Past the retention horizon the sources can no longer give the answer, so the last one stands.
candidates as (
    select
        stored.*,
        row_number() over (
            partition by stored.experiment_id order by stored.as_of desc, stored.run_id desc
        ) as preference
    from stored
    inner join experiments on stored.experiment_id = experiments.experiment_id
    where
        stored.is_final
        and experiments.is_final
        and (
            experiments.is_expired
            or (stored.signature = experiments.signature and not {{ flags.FULL_REFRESH }})
        )
),

first_commitments as (
    select
        experiment_id,
        commitments,
        row_number() over (partition by experiment_id order by run_id) as seen
    from stored
    where commitments is not null
)

select
    experiments.experiment_id,
    experiments.is_final,
    experiments.is_expired,
    coalesce(candidates.signature, experiments.signature) as signature,
    candidates.computed_in_run,
    candidates.conclusions,
    first_commitments.commitments as first_commitments
from experiments
left join candidates
    on experiments.experiment_id = candidates.experiment_id and candidates.preference = 1
left join first_commitments
    on experiments.experiment_id = first_commitments.experiment_id and first_commitments.seen = 1
