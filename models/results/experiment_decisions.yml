models:
  - name: experiment_decisions
    description: One row per experiment and treatment variant.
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
        description: roll_back, untrustworthy, keep_running, ship, do_not_ship or inconclusive.
      - name: reason
        data_type: string
        description: Why, in words.
