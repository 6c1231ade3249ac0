models:
  - name: twyman_device_logins
    description: >
      One row per analysis, variant and day of assignment, where devices are the unit. `logins` are
      the devices that may have gained an account since.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, day_number]}}
  - name: twyman_device_rows
    description: One row per source, event name and day, where devices are the unit.
    data_tests:
      - twyman.grain: {arguments: {columns: [source_name, event_name, day_number]}}
  - name: twyman_device_splits
    description: >
      One row per analysis, with its users in two variants whose every device kept to one.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key]}}
