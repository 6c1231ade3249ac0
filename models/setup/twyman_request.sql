{%- do twyman.require_safe_config() -%}
{%- do twyman.finish_rewrite() -%}

select {{ twyman.request() }} as request
