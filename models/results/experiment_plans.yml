models:
  - name: experiment_plans
    description: One row per plan.
    config:
      contract: {enforced: true}
    columns:
      - name: plan_name
        data_type: string
        description: The plan's name, or that of an experiment that has not started.
      - name: metric
        data_type: string
        description: The metric planned for.
      - name: mde
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The relative change worth detecting.
      - name: is_feasible
        data_type: boolean
        description: Whether `max_weeks` are enough.
      - name: message
        data_type: string
        description: The plan in words.
      - name: baseline
        data_type: *double
        description: The metric's value over the history.
      - name: days_needed
        data_type: bigint
        description: In whole weeks; null past three years.
      - name: users_needed
        data_type: bigint
        description: In all variants, when each is observed for that long.
      - name: users_expected
        data_type: bigint
        description: Users who should arrive in that time.
      - name: power
        data_type: *double
        description: The chance of detecting `mde` in that time.
      - name: shortest_run_mde
        data_type: *double
        description: The relative change detectable in `min_weeks`.
      - name: variance_reduction
        data_type: *double
        description: The share of variance that covariates removed.
      - name: is_extrapolated
        data_type: boolean
        description: The run is longer than the history rehearsed.
      - name: expected_days_without_effect
        data_type: *double
        description: With `early_stopping`, the mean length if nothing changes. `days_needed` is then the longest.
      - name: expected_days_at_mde
        data_type: *double
        description: With `early_stopping`, the mean length if the gain is `mde`.
