models:
  - name: twyman_stored_lifts
    description: One row per metric and variant of each finished experiment that this run does not compute.
    columns:
      - name: experiment_id
        data_tests: [not_null]
