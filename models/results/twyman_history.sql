{{ config(
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    full_refresh=false,
    pre_hook='{{ twyman.forget_demo() }}',
) }}

-- One statement publishes a whole run: every result table is a view of the latest run here.
select
    {% if is_incremental() -%}
        (select coalesce(max(earlier.run_id), 0) + 1 from {{ this }} as earlier) as run_id,
    {%- else -%}
        cast(1 as bigint) as run_id,
    {%- endif %}
    findings.*
from {{ ref('twyman_findings') }} as findings
