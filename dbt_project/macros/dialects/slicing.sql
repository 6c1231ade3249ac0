{#
    DuckDB can run out of memory when one statement has several large joins to spill. So the totals
    take the first slice of users that fits, and their post-hook runs them again for each other.
#}
{% macro slice_count() %}
    {% set exposures = twyman.computed_exposures() %}
    {% if not (execute and target.type == 'duckdb' and load_relation(ref('twyman_exposures'))) %}
        {{ return(1) }}
    {% endif %}
    {% set periods = twyman.plan().passes | map(attribute='periods') | sum(start=[]) %}
    {% set width = periods | map(attribute='totals') | map('length') | sum %}
    {% set users, limit = run_query(
        "select count(*), parse_formatted_bytes(current_setting('memory_limit')) from " ~ exposures
    )[0] | map('int') %}
    {{ return(1 + users * width * var('twyman_bytes_per_number', 32) // limit) }}
{% endmacro %}

{% macro in_slice() %}
    {% set slices = twyman.slice_count() %}
    {{ return('user_key % ' ~ slices ~ " = coalesce(getvariable('slice'), 0)" if slices > 1 else 'true') }}
{% endmacro %}

{% macro add_later_slices() %}
    {% for number in range(1, twyman.slice_count()) %}
        set variable slice = {{ number }};
        insert into {{ this }} {{ model.compiled_code }};
        reset variable slice;
    {% endfor %}
{% endmacro %}

{# Python reads a range of users at a time. DuckDB skips the rest of a table that is in their order. #}
{% macro in_order_of(user_key) -%}
    {{ 'order by ' ~ user_key if target.type == 'duckdb' }}
{%- endmacro %}
