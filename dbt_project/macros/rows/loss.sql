{# Rows of evidence on telemetry loss, each with the events `lost` of those `at_risk`. #}

{# A stream's first and last events arrived by construction, so neither is at risk. #}
{% macro streams_rows(spec, plan) -%}
    {%- set batch, numbers = twyman.distinct_in_batches('sequence_number') -%}
    select
        user_key,
        max(latest_us) as since_us,
        min(earliest_us) as until_us,
        cast(null as bigint) as settled_us,
        max(highest) - min(lowest) + 1 - cast(sum(numbers) as bigint) as lost,
        max(highest) - min(lowest) - 1 as at_risk
    from (
        select
            user_key,
            stream_key,
            min(occurred_us) as earliest_us,
            max(occurred_us) as latest_us,
            min(sequence_number) as lowest,
            max(sequence_number) as highest,
            {{ numbers }} as numbers
        from {{ twyman.activity_relations().observations }}
        where sequence_number is not null
        group by user_key, stream_key, {{ batch }}
    ) as batches
    group by user_key, stream_key
    having max(highest) > min(lowest)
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
