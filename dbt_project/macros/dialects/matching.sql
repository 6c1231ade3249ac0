{# Some columns of each row, and a last one that is 1 if the correlated query `matches` finds any. #}
{% macro flag_matched(columns, rows, matches, flag) -%}
    {{ adapter.dispatch('flag_matched', 'twyman')(columns, rows, matches, flag) }}
{%- endmacro %}

{% macro default__flag_matched(columns, rows, matches, flag) -%}
    select {{ twyman.listed(columns) }} case when exists ({{ matches }}) then 1 else 0 end as {{ flag }}
    from {{ rows }}
{%- endmacro %}

{# Postgres makes a join of `exists` only in WHERE; elsewhere it runs it again for every row. #}
{% macro postgres__flag_matched(columns, rows, matches, flag) -%}
    select {{ twyman.listed(columns) }} 1 as {{ flag }} from {{ rows }} where exists ({{ matches }})
    union all
    select {{ twyman.listed(columns) }} 0 from {{ rows }} where not exists ({{ matches }})
{%- endmacro %}
