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
from {{ ref('twyman_reuse') }} as reuse
inner join overviews
    on reuse.experiment_id = overviews.experiment_id and reuse.computed_in_run = overviews.run_id
inner join results
    on overviews.experiment_id = results.experiment_id and overviews.run_id = results.run_id
where overviews.is_complete and results.is_deciding and results.segment = 'all'
