models:
  - name: experiment_daily
    description: One row per primary or guardrail result and day, cumulative. For plots.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: metric
        data_type: string
        description: The metric's name; `<funnel>.<step>` for a funnel's step.
      - name: variant
        data_type: string
        description: The variant compared with control.
      - name: role
        data_type: string
        description: primary, guardrail or secondary.
      - name: aggregation
        data_type: string
        description: user, single (all rows pooled) or double (the mean of users' means).
      - name: segment
        data_type: string
        description: The segmentation, or `all`.
      - name: segment_value
        data_type: string
        description: The value within the segmentation, or `all`.
      - name: day
        data_type: date
        description: The UTC day through which rows are counted.
      - name: control_value
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: As observed in control.
      - name: variant_value
        data_type: *double
        description: As observed in the variant.
      - name: effect
        data_type: *double
        description: Variant minus control so far, without covariates.
      - name: lift
        data_type: *double
        description: The effect as a share of control.
      - name: status
        data_type: string
        description: '`ok`, or why there is no estimate.'
      - name: std_error
        data_type: *double
        description: The effect's standard error, with the user as the unit.
      - name: ci_low
        data_type: *double
        description: The effect's lower bound; null if unbounded.
      - name: ci_high
        data_type: *double
        description: The effect's upper bound; null if unbounded.
      - name: lift_low
        data_type: *double
        description: The lift's lower bound.
      - name: lift_high
        data_type: *double
        description: The lift's upper bound.
      - name: sequential_low
        data_type: *double
        description: A lower bound that is valid however often one looks.
      - name: sequential_high
        data_type: *double
        description: An upper bound that is valid however often one looks.
      - name: sequential_lift_low
        data_type: *double
        description: The sequential lower bound of the lift.
      - name: sequential_lift_high
        data_type: *double
        description: The sequential upper bound of the lift.
      - name: score
        data_type: *double
        description: At a look for stopping early, the primary metric's z-score, with covariates. Positive is better.
      - name: winning_score
        data_type: *double
        description: The score from which that look is a win; null if it does not count.
      - name: futile_score
        data_type: *double
        description: The score under which that look gives up.
      - name: information_share
        data_type: *double
        description: The share of the planned information by that look, or of the days without an `mde`.
