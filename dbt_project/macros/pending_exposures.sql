{#
    The exposures of the analyses that cannot be reused, in slices of users. DuckDB can run out of
    memory when one statement has many large joins to spill, so it totals a slice at a time.
#}
{% macro pending_exposures(plan) %}
    {% set reuse, exposures = ref('twyman_reuse'), ref('twyman_exposures') %}
    {% set keys, counts = [0], [0] %}
    {% if plan.constants and load_relation(reuse) %}
        {% set query %}
            select analysis_key, count(*) from {{ exposures }}
            where analysis_key in (
                select analysis_key from ({{ plan.literal_tables.analyses }}) as analyses
                where experiment_key is null or experiment_id in (
                    select experiment_id from {{ reuse }} where computed_in_run is null
                )
            )
            group by analysis_key
        {% endset %}
        {% for key, count in run_query(query) %}
            {% do keys.append(key) %}{% do counts.append(count | int) %}
        {% endfor %}
    {% endif %}

    {% set count = twyman.slices_for((counts | sum) * (plan.passes | map('length') | sum)) %}
    {% set slices = [] %}
    {% for number in range(count) %}
        {% set slice -%}
            (
                select * from {{ exposures }}
                where analysis_key in ({{ keys | sort | join(', ') }})
                    {{ 'and user_key % ' ~ count ~ ' = ' ~ number if count > 1 }}
            )
        {%- endset %}
        {% do slices.append(slice) %}
    {% endfor %}
    {{ return(slices) }}
{% endmacro %}

{% macro slices_for(totals) %}
    {% if target.type != 'duckdb' or not totals %}{{ return(1) }}{% endif %}
    {% set limit = run_query("select parse_formatted_bytes(current_setting('memory_limit'))")[0][0] %}
    {{ return(1 + totals * var('twyman_bytes_per_total', 32) // (limit | int)) }}
{% endmacro %}

{% macro total_later_slices() %}
    {% set plan = twyman.plan() %}
    {% for exposures in twyman.pending_exposures(plan)[1:] %}
        insert into {{ this }} {{ twyman.user_totals(exposures, plan) }};
    {% endfor %}
{% endmacro %}
