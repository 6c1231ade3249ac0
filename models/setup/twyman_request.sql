{%- do twyman.require_safe_config() -%}

select {{ twyman.request() }} as request
