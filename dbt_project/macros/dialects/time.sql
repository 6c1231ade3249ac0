{# Zone-less UTC timestamps to and from microseconds since 1970, whatever the session's zone. #}
{% macro to_micros(timestamp) -%}
    {{ adapter.dispatch('to_micros', 'twyman')(timestamp) }}
{%- endmacro %}

{% macro default__to_micros(timestamp) -%}
    cast(extract(epoch from {{ timestamp }}) * 1000000 as bigint)
{%- endmacro %}

{% macro duckdb__to_micros(timestamp) -%}
    epoch_us({{ timestamp }})
{%- endmacro %}

{# timestampdiff would pass through the session's zone, and shift the hour that it skips. #}
{% macro spark__to_micros(timestamp) -%}
    cast(cast({{ timestamp }} - timestamp_ntz '1970-01-01' as decimal(18, 6)) * 1000000 as bigint)
{%- endmacro %}

{% macro from_micros(micros) -%}
    {{ adapter.dispatch('from_micros', 'twyman')(micros) }}
{%- endmacro %}

{% macro default__from_micros(micros) -%}
    (timestamp '1970-01-01' + ({{ micros }}) * interval '1 microsecond')
{%- endmacro %}

{% macro duckdb__from_micros(micros) -%}
    make_timestamp({{ micros }})
{%- endmacro %}

{% macro spark__from_micros(micros) -%}
    (timestamp_ntz '1970-01-01 00:00:00' + ({{ micros }}) * interval '0.000001' second)
{%- endmacro %}

{% macro seconds(micros) -%}
    {{ twyman.double(micros) }} / 1000000
{%- endmacro %}
