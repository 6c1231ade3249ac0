models:
  - name: experiment_quantiles
    description: One row per quantile metric, treatment variant and level that the data support.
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
      - name: p
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The quantile's level.
      - name: control_value
        data_type: *double
        description: As observed in control.
      - name: variant_value
        data_type: *double
        description: As observed in the variant.
      - name: effect
        data_type: *double
        description: Variant minus control.
      - name: std_error
        data_type: *double
        description: The effect's standard error, with the user as the unit.
      - name: ci_low
        data_type: *double
        description: The effect's lower bound; null if unbounded.
      - name: ci_high
        data_type: *double
        description: The effect's upper bound; null if unbounded.
      - name: p_value
        data_type: *double
        description: Two-sided, for a single look at the planned end.
      - name: plain_effect
        data_type: *double
        description: The effect without covariates.
      - name: plain_std_error
        data_type: *double
        description: The standard error without covariates.
      - name: plain_low
        data_type: *double
        description: The lower bound without covariates.
      - name: plain_high
        data_type: *double
        description: The upper bound without covariates.
