models:
  - name: experiment_metrics
    description: One row per experiment and metric, as it was defined when the results were computed.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: metric
        data_type: string
        description: The metric's name in the definitions.
      - name: role
        data_type: string
        description: primary, guardrail or secondary.
      - name: metric_type
        data_type: string
        description: Its type, such as sum or quantile.
      - name: label
        data_type: string
        description: What the report calls it. Without a label, its name.
      - name: unit
        data_type: string
        description: Such as ms. With %, values are shares of one, unless scale is 100.
      - name: scale
        data_type: "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The multiplier that its values include.
      - name: better
        data_type: string
        description: higher or lower.
      - name: description
        data_type: string
        description: From the definitions.
      - name: definition
        data_type: string
        description: What it counts, in words, with its window and cap.
