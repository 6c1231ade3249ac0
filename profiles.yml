twyman:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('TWYMAN_OUT', '.') }}/warehouse.duckdb"
      threads: 1
      config_options:
        autoinstall_known_extensions: false
