name: stale_data
meta: {frame: stale_data}
expectations:
  - type: expect_column_values_to_be_between
    description: The rows lack at most 48 hours of what is due, at either end.
    severity: critical
    kwargs:
      column: hours_behind
      max_value: 48
  - type: expect_column_values_to_not_be_null
    description: There are events.
    severity: critical
    kwargs: {column: hours_behind}
