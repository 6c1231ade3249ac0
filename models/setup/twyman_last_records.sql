{%- do twyman.finish_rewrite() -%}
{%- set text = dbt.type_string() -%}
{%- set time = 'timestamp_ntz' if target.type == 'spark' else 'timestamp' -%}

with

records as (
    {{ twyman.stored_rows('experiments', {
        'experiment_id': text, 'run_id': 'bigint', 'computed_in_run': 'bigint', 'as_of': time,
        'entry_signature': text, 'is_final': 'boolean', 'is_sealed': 'boolean', 'is_demo': 'boolean',
    }) }}
),

ranked as (
    select
        *,
        row_number() over (partition by experiment_id, is_demo order by as_of desc, run_id desc) as recency
    from records
)

select
    latest.experiment_id,
    latest.is_demo,
    {{ twyman.to_micros('latest.as_of') }} as as_of_us,
    latest.entry_signature,
    coalesce(latest.is_sealed and not {{ flags.FULL_REFRESH }}, false) as is_sealed,
    -- Release 0.1 stored no counts by day, so its results can only be held against whole sources.
    latest.is_final and computed.entry_signature is null as needs_every_row
from ranked as latest
inner join records as computed
    on latest.experiment_id = computed.experiment_id
    and coalesce(latest.computed_in_run, latest.run_id) = computed.run_id
where latest.recency = 1
