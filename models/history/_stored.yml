models:
  - name: twyman_stored_results
    description: One row per experiment that the history has, with the result that it last showed.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id]}}
