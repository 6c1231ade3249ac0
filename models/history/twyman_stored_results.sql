{%- set plan = twyman.plan() -%}
{%- set text, as_of_us = dbt.type_string(), plan.constants.as_of_us -%}
{%- set time = 'timestamp_ntz' if target.type == 'spark' else 'timestamp' -%}
{%- do twyman.require_known_format(twyman.as_last_left('twyman_history'), plan) -%}

with

experiments as (
    {{ plan.literal_tables.experiments }}
),

stored_records as (
    {{ twyman.stored_rows('experiments', {
        'experiment_id': text, 'run_id': 'bigint', 'computed_in_run': 'bigint', 'as_of': time,
        'entry_signature': text, 'metric_signatures': text, 'commitments': text, 'conclusions': text,
        'is_final': 'boolean', 'is_demo': 'boolean', 'has_stopped': 'boolean', 'is_sealed': 'boolean',
    }) }}
),

stored_checks as (
    {{ twyman.stored_rows('checks', {
        'experiment_id': text, 'run_id': 'bigint', 'check_name': text, 'status': text,
    }) }}
),

-- A result that waits for data is not final, whatever the date. One that waits for a repair is.
faults as (
    select
        experiment_id,
        run_id,
        count(case when check_name = 'stale_data' then 1 end) > 0 as is_stale
    from stored_checks
    where check_name in ('stale_data', 'metric_error') and status = 'alert'
    group by 1, 2
),

records as (
    select
        listed.experiment_id,
        listed.run_id,
        listed.entry_signature,
        listed.metric_signatures,
        listed.commitments,
        listed.conclusions,
        listed.is_sealed,
        computed.run_id as stored_in_run,
        {{ twyman.to_micros('listed.as_of') }} as shown_us,
        {{ twyman.to_micros('computed.as_of') }} as computed_us,
        computed.entry_signature is not null as has_counts,
        coalesce(computed.has_stopped, false) as has_stopped,
        faults.run_id is null as is_faultless,
        computed.is_final and not coalesce(faults.is_stale, false) as is_final
    from stored_records as listed
    inner join stored_records as computed
        on listed.experiment_id = computed.experiment_id
        and coalesce(listed.computed_in_run, listed.run_id) = computed.run_id
    left join faults
        on computed.experiment_id = faults.experiment_id and computed.run_id = faults.run_id
    where listed.is_demo = {{ plan.constants.is_demo or 'false' }}
),

-- A run as of another time, such as a backfill, displaces nothing.
ranked as (
    select
        records.*,
        row_number() over (
            partition by records.experiment_id
            order by shown_us <= {{ as_of_us }} desc, shown_us desc, run_id desc
        ) as preference,
        row_number() over (
            partition by records.experiment_id
            order by commitments is not null and shown_us > last_stage_starts_us desc, run_id asc
        ) as seniority,
        shown_us > last_stage_starts_us as had_started,
        -- An early stop is sealed at once, because the team then rolls out and later rows compare
        -- nothing. A seal then outlasts any longer window or `settle_days`.
        has_stopped or coalesce(is_sealed and records.entry_signature = experiments.entry_signature, false)
            as needs_no_wait,
        min(case when is_final and computed_us >= complete_us then computed_us end) over (
            partition by records.experiment_id
        ) as first_complete_us
    from records
    inner join experiments on records.experiment_id = experiments.experiment_id
)

select
    experiments.experiment_id,
    latest.stored_in_run,
    latest.computed_us,
    latest.entry_signature,
    latest.metric_signatures,
    latest.commitments,
    latest.conclusions,
    latest.has_counts,
    earliest.commitments as first_commitments,
    latest.is_final and (latest.needs_no_wait or latest.computed_us >= experiments.complete_us) as is_final,
    latest.is_faultless and (latest.needs_no_wait or latest.computed_us >= experiments.closes_us)
        as has_every_metric,
    accepted.experiment_id is not null as accepts_loss,
    latest.needs_no_wait
    or coalesce(latest.first_complete_us + {{ plan.constants.settle_us }} <= {{ as_of_us }}, false)
        as has_settled
from experiments
inner join ranked as latest
    on experiments.experiment_id = latest.experiment_id and latest.preference = 1
left join ranked as earliest
    on experiments.experiment_id = earliest.experiment_id
    and earliest.seniority = 1
    and earliest.had_started
left join ({{ plan.literal_tables.accepted_losses }}) as accepted
    on experiments.experiment_id = accepted.experiment_id
