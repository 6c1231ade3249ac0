{# Rows of evidence on telemetry loss, each with the events `lost` of those `at_risk`. #}

{# A stream's first and last events arrived by construction, so neither is at risk. #}
{% macro streams_rows(spec, plan) -%}
    select
        user_key,
        max(occurred_us) as since_us,
        min(occurred_us) as until_us,
        cast(null as bigint) as settled_us,
        max(sequence_number) - min(sequence_number) + 1 - count(distinct sequence_number) as lost,
        max(sequence_number) - min(sequence_number) - 1 as at_risk
    from {{ twyman.activity_relations().observations }}
    where sequence_number is not null
    group by user_key, stream_key
    having max(sequence_number) > min(sequence_number)
{%- endmacro %}

{% macro paired_rows(spec, plan) -%}
    select
        user_key,
        served_us as since_us,
        served_us as until_us,
        cast(null as bigint) as settled_us,
        1 - is_matched as lost,
        1 as at_risk
    from (
        select
            user_key,
            min(case when event_name = {{ spec.server }} then occurred_us end) as served_us,
            max(case when event_name = {{ spec.client }} then 1 else 0 end) as is_matched
        from ({{ twyman.timed_rows(spec.relation, plan) }}) as t
        where event_name in ({{ spec.server }}, {{ spec.client }}) and {{ spec.key }} is not null
        group by user_key, {{ spec.key }}
    ) as pairs
    where served_us + {{ spec.lateness_us }} < {{ plan.constants.as_of_us }}
{%- endmacro %}

{# Only the lost: those at risk are counted with the other observations, which spares a pass. #}
{% macro orphans_rows(spec, plan) -%}
    select
        user_key,
        occurred_us as since_us,
        occurred_us as until_us,
        cast(null as bigint) as settled_us,
        1 as lost
    from {{ twyman.activity_relations().page_actions }}
    where page_number is null
{%- endmacro %}
