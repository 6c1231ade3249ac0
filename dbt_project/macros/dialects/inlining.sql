{# How to keep a model that several others read. Spark would plan and run a view again for each. #}
{% macro shared_rows() %}
    {{ return('table' if target.type == 'spark' else 'view') }}
{% endmacro %}
