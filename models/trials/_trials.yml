models:
  - name: twyman_trial_rows
    description: >
      One row per table that metrics read, with the query for its rows. The nameless one is for
      values of the assignments.
    data_tests:
      - twyman.grain: {arguments: {columns: [table_name]}}
  - name: twyman_trials
    description: >
      One row. Tries the metrics' SQL that a row could break, and gives the plan with a null for
      each value that failed, so that every other metric is computed.
