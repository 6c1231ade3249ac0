{# A bigint hash of some expressions. Its values differ between engines. #}
{% macro hash_of(expressions) -%}
    {{ adapter.dispatch('hash_of', 'twyman')(expressions) }}
{%- endmacro %}

{% macro duckdb__hash_of(expressions) -%}
    cast(hash({{ expressions | join(', ') }}) >> 1 as bigint)
{%- endmacro %}

{% macro postgres__hash_of(expressions) -%}
    hashtextextended(cast(row({{ expressions | join(', ') }}) as text), 0)
{%- endmacro %}

{# xxhash64 skips nulls, so say where they were. #}
{% macro spark__hash_of(expressions) -%}
    xxhash64({% for one in expressions %}{{ one }}, ({{ one }}) is null, {% endfor %}0)
{%- endmacro %}

{# The same for one text, fit to tell different ones apart. #}
{% macro hash_of_text(text) -%}
    {{ adapter.dispatch('hash_of_text', 'twyman')(text) }}
{%- endmacro %}

{% macro default__hash_of_text(text) %}{{ twyman.hash_of([text]) }}{% endmacro %}

{#
    DuckDB mixes the last bytes of every eight poorly, so similar URLs and ids collide. In a copy
    shifted by four, those are the bytes that it mixes well. md5 would cost twenty times as much.
#}
{% macro duckdb__hash_of_text(text) -%}
    {{ twyman.hash_of([text, "'....' || " ~ text]) }}
{%- endmacro %}

{# An aggregate that changes when any row does, in whatever order the rows come. #}
{% macro fingerprint(expressions) -%}
    cast({{ adapter.dispatch('wide_sum', 'twyman')(twyman.hash_of(expressions)) }} as decimal(38, 0))
{%- endmacro %}

{% macro default__wide_sum(expression) %}sum({{ expression }}){% endmacro %}
{% macro spark__wide_sum(expression) %}sum(cast({{ expression }} as decimal(28, 0))){% endmacro %}

{# Numbers rows as they come, which for a file is the file's order. #}
{% macro row_position() -%}
    {{ adapter.dispatch('row_position', 'twyman')() }}
{%- endmacro %}

{% macro default__row_position() %}row_number() over (){% endmacro %}
{% macro spark__row_position() %}(1 + monotonically_increasing_id()){% endmacro %}
