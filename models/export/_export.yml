models:
  - name: twyman_export
    description: >
      One row per result table, with its row count. Building it swaps in results.duckdb beside the
      warehouse. `twyman run` turns it off, and publishes that file itself.
    config:
      post_hook: "{{ twyman.stop_on_error() }}"
      enabled: >-
        {{ (
          project_name == 'twyman'
          and target.type == 'duckdb'
          and env_var('TWYMAN_EXPORT', 'true') != 'false'
        ) | as_bool }}
