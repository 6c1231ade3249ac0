{{ config(post_hook='{{ twyman.add_later_slices() }}') }}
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
{%- set is_pending = 'analysis_key in (' ~ pending | join(', ') ~ ')' -%}
{%- set width = plan.passes | map('length') | sum -%}
{%- set exposures -%}
    (
        select * from {{ ref('twyman_exposures') }} as members
        where {{ is_pending }} and {{ twyman.in_first_slice(ref('twyman_exposures'), width, is_pending) }}
    )
{%- endset -%}

{{ twyman.user_totals(exposures, plan) }}
