{%- set text, double = dbt.type_string(), 'double' if target.type == 'spark' else 'double precision' -%}
{%- set time = 'timestamp_ntz' if target.type == 'spark' else 'timestamp' -%}
{{ config(materialized='table') }}

with

results as (
    {{ twyman.stored_rows('results', {
        'experiment_id': text, 'run_id': 'bigint', 'variant': text, 'metric': text, 'role': text,
        'segment': text, 'better': text, 'is_deciding': 'boolean', 'is_trusted': 'boolean',
        'control_value': double, 'lift': double, 'std_error': double,
    }) }}
),

overviews as (
    {{ twyman.stored_rows('overview', {
        'experiment_id': text, 'run_id': 'bigint', 'is_complete': 'boolean', 'started_at': time,
        'elapsed_days': double,
    }) }}
),

records as (
    {{ twyman.stored_rows('experiments', {'experiment_id': text, 'run_id': 'bigint', 'computed_in_run': 'bigint'}) }}
),

-- The last run's results too, since `--experiment` leaves most of them as they are.
standing as (
    select
        experiment_id,
        computed_in_run
    from {{ ref('twyman_reuse') }}

    union all

    select
        experiment_id,
        coalesce(computed_in_run, run_id)
    from records
    where
        run_id = (select max(latest.run_id) from records as latest)
        and experiment_id not in (select reuse.experiment_id from {{ ref('twyman_reuse') }} as reuse)
)

select
    results.experiment_id,
    results.variant,
    results.metric,
    results.role,
    results.better,
    results.is_trusted,
    results.control_value,
    results.lift,
    results.std_error,
    overviews.started_at,
    overviews.elapsed_days
from standing
inner join overviews
    on standing.experiment_id = overviews.experiment_id and standing.computed_in_run = overviews.run_id
inner join results
    on overviews.experiment_id = results.experiment_id and overviews.run_id = results.run_id
where overviews.is_complete and results.is_deciding and results.segment = 'all'
