{%- set plan = twyman.plan() %}

with

-- Any loss can move a final result. One that is still running needs only its own days.
losses as (
    select distinct lost.experiment_id
    from {{ ref('twyman_lost_rows') }} as lost
    inner join {{ ref('twyman_stored_results') }} as stored on lost.experiment_id = stored.experiment_id
    where lost.is_essential or stored.is_final
),

experiments as (
    select
        experiments.experiment_id,
        experiments.entry_signature,
        experiments.is_left_behind,
        stored.stored_in_run,
        stored.computed_us,
        stored.metric_signatures,
        stored.conclusions,
        stored.commitments,
        stored.first_commitments,
        coalesce(stored.entry_signature, experiments.entry_signature) as stored_entry_signature,
        experiments.is_left_behind or coalesce(stored.is_final, false) as is_final,
        losses.experiment_id is not null as has_lost_rows,
        experiments.is_left_behind or coalesce(
            stored.has_settled
            and stored.is_final
            and stored.computed_us <= {{ plan.constants.as_of_us }}
            and (stored.has_every_metric or losses.experiment_id is not null),
            false
        ) as is_sealed
    from ({{ plan.literal_tables.experiments }}) as experiments
    left join {{ ref('twyman_stored_results') }} as stored
        on experiments.experiment_id = stored.experiment_id
    left join losses on experiments.experiment_id = losses.experiment_id
)

select
    experiment_id,
    computed_us,
    entry_signature,
    stored_entry_signature,
    metric_signatures,
    conclusions,
    commitments,
    first_commitments,
    is_final,
    is_sealed,
    case
        when has_lost_rows or is_left_behind then stored_in_run
        when {{ flags.FULL_REFRESH }} then null
        when is_sealed and entry_signature = stored_entry_signature then stored_in_run
    end as computed_in_run
from experiments
