{% macro log_size(value) -%}
    ln(nullif(abs({{ value }}), 0))
{%- endmacro %}

{# Bins are 1% wide, and ascend with the value. Zero and each infinity have one of their own. #}
{% macro bin_of(value, log_size) -%}
    cast(case
        when {{ value }} = 0 then 0
        when {{ twyman.is_finite(value) }}
            then sign({{ value }}) * (200000 + floor(({{ log_size }}) * 100 + 0.5))
        when {{ value }} < 0 then -400000
        else 400000
    end as int)
{%- endmacro %}

{#
    True of every value in a bin that is to be split, and of few others. It is a list of literals,
    so that the engine drops the rest before it joins them to experiments.
#}
{% macro may_be_split(log_size, splits) -%}
    {%- set sizes = [0] -%}
    {%- if execute and load_relation(splits) -%}
        {%- set query -%}
            select distinct
                floor({{ twyman.log_size('lowest') }} * 100), floor({{ twyman.log_size('highest') }} * 100)
            from {{ splits }} where pieces is not null
        {%- endset -%}
        {%- for ends in run_query(query) -%}
            {%- do sizes.extend(range(ends | min | int, ends | max | int + 1)) -%}
        {%- endfor -%}
    {%- endif -%}
    {#- Infinities are in no split bin, and would not fit an integer. -#}
    cast(floor(least({{ log_size }}, 1000) * 100) as int) in ({{ sizes | unique | sort | join(', ') }})
{%- endmacro %}
