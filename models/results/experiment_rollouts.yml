models:
  - name: experiment_rollouts
    description: One row per experiment and declared stage.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: stage_number
        data_type: bigint
        description: 1 to 5.
      - name: stage
        data_type: string
        description: offline, shadow, canary, ab or full.
      - name: started_at
        data_type: &time "{{ 'timestamp_ntz' if target.type == 'spark' else 'timestamp' }}"
        description: The stage's start, in UTC.
      - name: ends_at
        data_type: *time
        description: The planned end, exclusive.
      - name: status
        data_type: string
        description: upcoming, running, finished, skipped or not_run.
      - name: decision
        data_type: string
        description: advance, hold or roll_back.
      - name: evidence
        data_type: string
        description: Why, in words.
      - name: users
        data_type: bigint
        description: Users in the stage; cases, offline and in shadow.
      - name: statistic
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: Offline, the change in score; in shadow, the disagreement rate.
      - name: p_value
        data_type: *double
        description: Offline, the paired test's.
      - name: is_current
        data_type: boolean
        description: The first stage that says roll back, or else the first that holds, or else the last.
