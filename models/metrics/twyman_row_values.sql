{{ config(materialized=twyman.shared_rows()) }}
{%- set plan = twyman.plan() -%}
{%- set kept = plan.kept_measures or {} %}

select
    {% for measures in kept.values() %}{{ twyman.listed(measures) }}{% endfor %}
    table_name,
    only_analysis_key,
    user_key,
    since_us,
    until_us,
    settled_us
from {{ ref('twyman_measured_rows') }}
where table_name in ({% for table in kept %}'{{ table }}', {% endfor %}'')
