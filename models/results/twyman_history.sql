{{ config(
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    full_refresh=false,
    pre_hook='{{ twyman.forget_demo() }}',
    post_hook='{{ twyman.scrub_examples() }}',
) }}
{%- do twyman.require_safe_config() -%}
{%- set findings = ref('twyman_findings') -%}
{%- set earlier = load_relation(this) if execute else none %}

with

-- One statement publishes a whole run: every result table is a view of the latest run here.
this_run as (
    select
        {% if earlier -%}
            (select coalesce(max(earlier.run_id), 0) + 1 from {{ this }} as earlier) as run_id,
        {%- else -%}
            cast(1 as bigint) as run_id,
        {%- endif %}
        {{ twyman.retired_columns(findings) }}
        findings.*
    from {{ findings }} as findings
)

{% if earlier and not is_incremental() -%}
    {#- A host project has dbt rebuild this table, so it must carry the earlier runs over. -#}
    {{ twyman.with_earlier_runs('this_run', findings) }}
{%- else -%}
    select * from this_run
{%- endif %}
