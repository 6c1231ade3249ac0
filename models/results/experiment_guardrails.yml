models:
  - name: experiment_guardrails
    description: One row per experiment, guardrail and treatment variant.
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
      - name: margin
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The worst tolerable harm.
      - name: is_relative
        data_type: boolean
        description: Whether margin and harm are shares of control.
      - name: harm
        data_type: *double
        description: The change, turned so that positive is worse.
      - name: harm_low
        data_type: *double
        description: The lower bound that was judged.
      - name: harm_high
        data_type: *double
        description: The upper bound that was judged.
      - name: verdict
        data_type: string
        description: pass, fail or inconclusive.
      - name: message
        data_type: string
        description: What was found and what to do, in words.
