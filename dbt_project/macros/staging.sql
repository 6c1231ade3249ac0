{# A source's rows with `_user_id`: their device, the user known for their id, or else that id. #}
{% macro identified(rows, plan, is_date=none) -%}
    {%- set identities = ref('twyman_stg_identities') -%}
    {%- do ref('twyman_device_spells') -%}
    {%- set own_id = 'coalesce(unidentified.user_id, unidentified.anonymous_id)' -%}
    {%- if plan.constants.by_device -%}
        {{ twyman.on_devices(rows, is_date or plan.events.is_dated, plan) }}
    {%- elif plan.identities.columns -%}
        select unidentified.*, coalesce(identities.user_id, {{ own_id }}) as _user_id
        from ({{ rows }}) as unidentified
        left join (select * from {{ identities }} where _reason is null) as identities
            on {{ own_id }} = identities.anonymous_id
    {%- else -%}
        select *, {{ own_id }} as _user_id from ({{ rows }}) as unidentified
    {%- endif -%}
{%- endmacro %}

{# Why a timed row cannot be used, or null. #}
{% macro reason_to_set_aside(plan) -%}
    case
        when occurred_at >= {{ plan.constants.as_of }} then 'after_as_of'
        when _problem is not null then _problem
        when _user_id is null then 'unattributed'
    end
{%- endmacro %}

{# Every column that the events source really has. #}
{% macro event_columns(plan) %}
    {% set columns = ['occurred_at', 'event_name', 'value', 'load_time_ms'] %}
    {% for name in ['event_id', 'received_at', 'page_view_id', 'stream_id', 'sequence_number']
        if name in plan.events.columns and adapter.quote(name) not in plan.events.carried %}
        {% do columns.append(name) %}
    {% endfor %}
    {{ return(columns + plan.events.carried | list) }}
{% endmacro %}

{# Rows that are the same event share this hash. So might others, so it only finds candidates. #}
{% macro event_hash(plan) -%}
    {%- if 'event_id' in plan.events.columns -%}
        case when event_id is not null then {{ twyman.hash_of(['event_id']) }} end
    {%- else -%}
        {{ twyman.hash_of(['user_id'] + twyman.event_columns(plan)) }}
    {%- endif -%}
{%- endmacro %}

{# Not every type can be compared, but its text can. #}
{% macro as_texts(columns) %}
    {% set texts = [] %}
    {% for column in columns %}{% do texts.append(twyman.text(column)) %}{% endfor %}
    {{ return(texts) }}
{% endmacro %}

{# Whole days since 1970, in UTC. #}
{% macro day_number(micros) -%}
    {{ twyman.whole(micros, 86400000000) }}
{%- endmacro %}

{# Release 0.1 kept the rows of text files in this table, where an erased user would live on. #}
{% macro drop_landed_events() -%}
    {%- if target.type == 'duckdb' -%}
        drop table if exists {{ this.replace_path(identifier='twyman_landed_events') }}
    {%- endif -%}
{%- endmacro %}
