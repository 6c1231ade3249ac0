models:
  - name: twyman_assignment_hours
    description: One row per analysis, variant and hour since its start, with repeated assignments too.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, hour_number]}}
