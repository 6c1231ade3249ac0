models:
  - name: experiment_results
    description: One row per experiment, metric, aggregation, treatment variant and segment value.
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
      - name: control_users
        data_type: bigint
        description: Control users who contribute to the estimate.
      - name: variant_users
        data_type: bigint
        description: Variant users who contribute to the estimate.
      - name: control_units
        data_type: bigint
        description: Control's accounts, or whatever `unit` was randomised; without one, its users.
      - name: variant_units
        data_type: bigint
        description: The same for the variant.
      - name: control_value
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: As observed in control.
      - name: variant_value
        data_type: *double
        description: As observed in the variant.
      - name: effect
        data_type: *double
        description: Variant minus control, variance-reduced where covariates exist.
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
      - name: lift
        data_type: *double
        description: The effect as a share of control.
      - name: lift_low
        data_type: *double
        description: The lift's lower bound.
      - name: lift_high
        data_type: *double
        description: The lift's upper bound.
      - name: is_significant
        data_type: boolean
        description: The corrected p-value is under alpha and the row is trusted.
      - name: is_trusted
        data_type: boolean
        description: False when an alert spoils these numbers.
      - name: status
        data_type: string
        description: '`ok`, or why there is no estimate.'
      - name: is_deciding
        data_type: boolean
        description: Whether decisions read this aggregation of the metric.
      - name: better
        data_type: string
        description: higher or lower.
      - name: plain_effect
        data_type: *double
        description: The effect without covariates.
      - name: plain_std_error
        data_type: *double
        description: The standard error without covariates.
      - name: plain_p_value
        data_type: *double
        description: The p-value without covariates or skew correction.
      - name: variance_reduction
        data_type: *double
        description: The share of variance that covariates removed.
      - name: days_saved
        data_type: *double
        description: The extra days that the plain estimate would need, if variance fell in step with time.
      - name: features_used
        data_type: bigint
        description: Covariate features in the estimate.
      - name: features_dropped
        data_type: bigint
        description: Features left out as constant, redundant or too many for the users.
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
      - name: sequential_p_value
        data_type: *double
        description: Valid however often one looks.
      - name: corrected_p_value
        data_type: *double
        description: After Holm or Benjamini-Hochberg; sequential until the experiment is complete.
      - name: mde
        data_type: *double
        description: The relative change detectable now.
      - name: chance_to_win
        data_type: *double
        description: The posterior probability that the variant is better.
      - name: expected_loss
        data_type: *double
        description: The relative harm expected from shipping the variant.
      - name: uncapped_effect
        data_type: *double
        description: The effect without the metric's cap.
      - name: uncapped_lift
        data_type: *double
        description: The lift without the cap.
      - name: uncapped_p_value
        data_type: *double
        description: The p-value without the cap.
      - name: diluted_effect
        data_type: *double
        description: With a trigger, a per-user effect spread over all assigned users.
      - name: diluted_low
        data_type: *double
        description: The diluted effect's lower bound.
      - name: diluted_high
        data_type: *double
        description: The diluted effect's upper bound.
