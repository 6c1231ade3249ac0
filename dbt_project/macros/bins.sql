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
