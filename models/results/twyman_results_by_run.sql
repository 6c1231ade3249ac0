{%- set history = ref('twyman_history') -%}
{%- set columns = adapter.get_columns_in_relation(history) | map(attribute='name') -%}

{{ twyman.rows_by_run(columns | reject('in', ['run_id', 'is_reusable']) | list, 'true') }}
