# Overall, among triggered users, and on each day. The p-values allow for daily runs.
name: sample_ratio
meta: {frame: sample_ratio}
expectations:
  - type: expect_column_values_to_be_between
    description: Users split between the variants as planned.
    severity: critical
    kwargs:
      column: corrected_p_value
      min_value: 0.001
      row_condition: {type: comparison, column: {name: has_weights}, operator: "==", parameter: true}
  - type: expect_column_values_to_be_between
    description: The split stays the same from day to day.
    severity: critical
    kwargs:
      column: corrected_p_value
      min_value: 0.001
      row_condition: {type: comparison, column: {name: scope}, operator: "==", parameter: change}
  - type: expect_column_values_to_be_between
    description: Without planned weights, users split evenly.
    severity: warning
    kwargs:
      column: corrected_p_value
      min_value: 0.001
  - type: expect_column_values_to_not_be_null
    description: The test gave a number.
    severity: critical
    kwargs: {column: corrected_p_value}
