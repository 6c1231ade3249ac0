{%- set plan = twyman.plan() -%}
{%- set reuse = ref('twyman_reuse') -%}
{%- set pending = [0] -%}
{%- if plan.constants and load_relation(reuse) -%}
    {%- set query -%}
        select analysis_key from ({{ plan.literal_tables.analyses }}) as analyses
        where experiment_key is null or experiment_id in (
            select experiment_id from {{ reuse }} where computed_in_run is null
        )
    {%- endset -%}
    {%- do pending.extend(run_query(query).columns[0].values()) -%}
{%- endif -%}
{%- set exposures -%}
    (select * from {{ ref('twyman_exposures') }} where analysis_key in ({{ pending | join(', ') }}))
{%- endset -%}

{{ twyman.user_totals(exposures, plan) }}
