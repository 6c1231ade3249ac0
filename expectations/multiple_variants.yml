name: multiple_variants
meta: {frame: multiple_variants}
expectations:
  - type: expect_column_values_to_be_between
    description: No more than 1% of users are in two variants.
    severity: critical
    kwargs:
      column: corrected_p_value
      min_value: 0.001
  - type: expect_column_values_to_be_between
    description: No user is in two variants.
    severity: warning
    kwargs:
      column: users_in_two_variants
      max_value: 0
  - type: expect_column_values_to_not_be_null
    description: The test gave a number.
    severity: critical
    kwargs: {column: corrected_p_value}
