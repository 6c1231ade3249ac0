{%- set history = twyman.as_last_left('twyman_history') if twyman.plan().constants.left_alone else none -%}

{% if history -%}
    select * from {{ history }} as stored
    where
        stored.run_id = (select max(latest.run_id) from {{ history }} as latest)
        and not stored.is_reusable
        and stored.table_name not in ('runs', 'inputs', 'rows_seen')
{%- else -%}
    select 0 as run_id from (select 1 as one) as nothing_stored
    where false
{%- endif %}
