name: stale_data
meta: {frame: stale_data}
expectations:
  - type: expect_column_values_to_be_between
    description: The newest event is at most 48 hours before as_of or the end, whichever is earlier.
    severity: critical
    kwargs:
      column: hours_behind
      max_value: 48
  - type: expect_column_values_to_not_be_null
    description: There are events.
    severity: critical
    kwargs: {column: hours_behind}
