# Its results are reported under telemetry_loss.
name: telemetry_loss
meta: {frame: event_volume}
expectations:
  - type: expect_column_values_to_be_between
    description: Some events belong to the experiment's users.
    severity: critical
    meta: {finding: unmatched}
    kwargs:
      column: events
      min_value: 1
  - type: expect_column_values_to_be_between
    description: Every day has at least half its usual volume.
    severity: warning
    meta: {finding: collapsed}
    kwargs:
      column: lowest_day_share
      min_value: 0.5
