{%- set own = model.columns | reject('in', ['is_sequential', 'is_sealed']) | list -%}
{%- set history = ref('twyman_history').render() %}

-- A result is stored once and sealed later, so the seal is in each run's list of experiments.
select
    {{ twyman.listed(own, 'shown.') }}
    coalesce(shown.is_sequential, not shown.is_complete) as is_sequential,
    coalesce(records.is_sealed, false) as is_sealed
from ({{ twyman.rows_by_run(own + ['is_sequential'], "stored.table_name = 'overview'") }}) as shown
inner join {{ history }} as records
    on shown.run_id = records.run_id and shown.experiment_id = records.experiment_id
where records.table_name = 'experiments' and records.run_id = (select max(run_id) from {{ history }})
