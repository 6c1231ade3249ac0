models:
  - name: experiment_inputs
    description: One row per source and outcome of its rows.
    config:
      contract: {enforced: true}
    columns:
      - name: source_name
        data_type: string
        description: The source's name in the definitions.
      - name: outcome
        data_type: string
        description: >
          used, used_but_identical, used_in_part (without a value that could not be read), duplicate,
          excluded_by_where, where_is_null, excluded_user (by settings.exclude_users), or another
          reason why the rows were set aside.
      - name: row_count
        data_type: bigint
        description: Rows with that outcome. A source's counts add up to the rows read.
      - name: example
        data_type: string
        description: >
          Where one bad row is, or an unknown variant or experiment that several users share or that
          is close to a defined one. Never any other cell.
