{# Zero and the infinities have no size. #}
{% macro log_size(value) -%}
    ln(case when {{ value }} <> 0 and {{ twyman.is_finite(value) }} then abs({{ value }}) else 1 end)
{%- endmacro %}

{# The columns of `bin_of` that no experiment changes, so that each row works them out once. #}
{% macro sized(value) -%}
    {{ value }} as value,
    {{ twyman.log_size(value) }} as log_size,
    case
        when {{ value }} = 0 or not {{ twyman.is_finite(value) }} then 0
        when {{ value }} < 0 then -1
        else 1
    end as bin_direction,
    case when {{ value }} = 0 then 0 when {{ value }} < 0 then -1 else 1 end
    * case when {{ twyman.is_finite(value) }} then 200000 else 400000 end as bin_origin
{%- endmacro %}

{# Bins are 1% wide, and ascend with the value. Zero and each infinity have one of their own. #}
{% macro bin_of(log_size) -%}
    bin_origin + bin_direction * cast(floor(({{ log_size }}) * 100 + 0.5) as int)
{%- endmacro %}

{# True of every value in a bin that is to be split, and of few others. It needs no join. #}
{% macro may_be_split(splits) -%}
    {%- set sizes = [0] -%}
    {%- if execute and load_relation(splits) -%}
        {%- set query -%}
            select distinct
                floor({{ twyman.log_size('lowest') }} * 100),
                floor({{ twyman.log_size('highest') }} * 100)
            from {{ splits }} where pieces is not null
        {%- endset -%}
        {%- for ends in run_query(query) -%}
            {%- do sizes.extend(range(ends | min | int, ends | max | int + 1)) -%}
        {%- endfor -%}
    {%- endif -%}
    floor(log_size * 100) in ({{ sizes | unique | sort | join(', ') }})
{%- endmacro %}
