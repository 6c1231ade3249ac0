models:
  - name: twyman_stored_results
    description: One row per experiment that the history has, with the result that it last showed.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id]}}
  - name: twyman_daily_rows
    description: >
      One row per source and UTC day, and for assignments per experiment too: how many rows it has
      now. The day is null where rows have no time.
    data_tests:
      - twyman.grain: {arguments: {columns: [source_name, experiment_id, day_number]}}
  - name: twyman_rows_seen
    description: >
      One row per experiment, source that it reads and day: the rows behind its stored result, and
      the rows there now.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id, source_name, day_number]}}
  - name: twyman_lost_rows
    description: >
      One row per experiment, source and period (its own days, or earlier ones) that has lost more
      rows than erasing a few users would explain.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id, source_name, is_essential]}}
  - name: twyman_last_run
    description: >
      One row per row that the last run added for itself alone, such as a decision. Empty, unless
      this run leaves some experiments alone.
