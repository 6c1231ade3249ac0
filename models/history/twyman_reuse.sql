{%- set plan = twyman.plan() %}

with

experiments as (
    select
        experiments.experiment_id,
        experiments.entry_signature,
        stored.stored_in_run,
        stored.conclusions,
        stored.first_commitments,
        stored.is_final,
        coalesce(
            stored.has_settled
            and stored.is_final
            and stored.computed_us between experiments.closes_us and {{ plan.constants.as_of_us }}
            and coalesce(stored.entry_signature = experiments.entry_signature, true)
            and not {{ flags.FULL_REFRESH }},
            false
        ) as is_sealed
    from ({{ plan.literal_tables.experiments }}) as experiments
    left join {{ ref('twyman_stored_results') }} as stored
        on experiments.experiment_id = stored.experiment_id
)

select
    *,
    case when is_sealed then stored_in_run end as computed_in_run
from experiments
