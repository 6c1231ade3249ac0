# A critical failure here stops the run. A warning becomes a note on every experiment.
name: input_contract
meta: {frame: input_contract}
expectations:
  - type: expect_column_values_to_be_between
    description: Few enough of a source's rows are unreadable.
    severity: critical
    meta: {finding: unreadable}
    kwargs:
      column: unreadable_share
      max_value: {$PARAMETER: max_unreadable_share}
  - type: expect_column_values_to_be_in_set
    description: Every row is used once, unless the definitions leave it out or it is later than as_of.
    severity: warning
    kwargs:
      column: outcome
      value_set: [used, after_as_of, excluded_by_where, excluded_user]
