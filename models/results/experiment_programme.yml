models:
  - name: experiment_programme
    description: One row per finished experiment and treatment variant. Decisions never read it.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: variant
        data_type: string
        description: The variant compared with control.
      - name: decision
        data_type: string
        description: As in experiment_decisions.
      - name: is_trusted
        data_type: boolean
        description: False when an alert spoils the lift, which is then not shrunk or learnt from.
      - name: started_at
        data_type: "{{ 'timestamp_ntz' if target.type == 'spark' else 'timestamp' }}"
        description: The start, in UTC.
      - name: elapsed_days
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The days that it ran, to its planned end or its early stop.
      - name: metric
        data_type: string
        description: The primary metric, if there is one.
      - name: better
        data_type: string
        description: higher or lower.
      - name: lift
        data_type: *double
        description: The primary metric's, as in experiment_results.
      - name: shrunk_lift
        data_type: *double
        description: The lift to expect, given the metric's other lifts; null until 10 experiments have one.
      - name: prior_experiments
        data_type: bigint
        description: The finished experiments that have a trusted lift of this metric.
