{#
    DuckDB can run out of memory when one statement has several large joins to spill. So a model
    that holds `width` numbers for each of some `rows` takes only the first slice of users that fits,
    and its post-hook, `add_later_slices`, runs it again for each of the others.
#}
{% macro in_first_slice(rows, width, where='true') %}
    {% if not (execute and width and target.type == 'duckdb' and load_relation(rows)) %}
        {{ return('true') }}
    {% endif %}
    {% set query %}
        select count(*), parse_formatted_bytes(current_setting('memory_limit'))
        from {{ rows }} where {{ where }}
    {% endset %}
    {% set count, limit = run_query(query)[0] | map('int') %}
    {% set slices = 1 + count * width * var('twyman_bytes_per_number', 32) // limit %}
    {{ return(twyman.in_slice(0, slices) if slices > 1 else 'true') }}
{% endmacro %}

{% macro in_slice(number, slices) -%}
    members.user_key % {{ slices }} = {{ number }} /* slice */
{%- endmacro %}

{% macro add_later_slices() %}
    {% set code = model.compiled_code or '' %}
    {% set found = modules.re.search(twyman.in_slice(0, '([0-9]+)') | replace('*', '[*]'), code) %}
    {% set slices = found[1] | int if found else 1 %}
    {% for number in range(1, slices) %}
        insert into {{ this }} {{ code | replace(found[0], twyman.in_slice(number, slices)) }};
    {% endfor %}
{% endmacro %}
