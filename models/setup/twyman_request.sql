{#- Python models cannot read vars, so this row carries them. The ref() gives true lineage. -#}
{%- set definitions = var('twyman', none) -%}
{%- set relations = {} -%}
{%- if definitions is mapping and definitions.sources is mapping -%}
    {%- for name, source in definitions.sources | items if source is mapping and source.model -%}
        {%- do relations.update({name: ref(source.model) | string}) -%}
    {%- endfor -%}
{%- endif -%}
{%- set request = {
    'definitions': definitions,
    'relations': relations,
    'is_own_project': project_name == 'twyman',
    'project_dir': invocation_args_dict.project_dir | string,
    'config_path': env_var('TWYMAN_CONFIG', ''),
    'as_of': env_var('TWYMAN_AS_OF', '') or var('twyman_as_of', '') | string,
} -%}

-- As hexadecimal, which no engine's quoting can alter.
select '{{ toyaml(request).encode().hex() }}' as request
