name: telemetry_loss
meta: {frame: telemetry_loss}
expectations:
  - type: expect_column_values_to_be_between
    description: The variants' loss rates do not differ by 0.1 percentage points or more.
    severity: critical
    meta: {finding: unequal}
    kwargs:
      column: corrected_p_value
      min_value: 0.005
      row_condition: {type: comparison, column: {name: gap}, operator: ">=", parameter: 0.001}
  - type: expect_column_values_to_be_between
    description: The variants' loss rates do not differ at all.
    severity: warning
    meta: {finding: slightly_unequal}
    kwargs:
      column: corrected_p_value
      min_value: 0.005
  - type: expect_column_values_to_be_between
    description: No variant loses over 5% of its events.
    severity: warning
    meta: {finding: heavy}
    kwargs:
      column: worst_loss
      max_value: 0.05
  - type: expect_column_values_to_not_be_null
    description: The test gave a number.
    severity: critical
    kwargs: {column: corrected_p_value}
