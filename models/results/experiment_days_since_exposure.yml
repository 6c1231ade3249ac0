models:
  - name: experiment_days_since_exposure
    description: One row per primary or guardrail mean and day since exposure, not cumulative.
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
      - name: days_since_exposure
        data_type: bigint
        description: UTC days since the user's own exposure, from 0.
      - name: control_users
        data_type: bigint
        description: Control users who have reached that day.
      - name: variant_users
        data_type: bigint
        description: Variant users who have reached that day.
      - name: control_value
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: As observed in control.
      - name: variant_value
        data_type: *double
        description: As observed in the variant.
      - name: effect
        data_type: *double
        description: Variant minus control.
      - name: ci_low
        data_type: *double
        description: The effect's lower bound; null if unbounded.
      - name: ci_high
        data_type: *double
        description: The effect's upper bound; null if unbounded.
      - name: lift
        data_type: *double
        description: The effect as a share of control.
      - name: lift_low
        data_type: *double
        description: The lift's lower bound.
      - name: lift_high
        data_type: *double
        description: The lift's upper bound.
