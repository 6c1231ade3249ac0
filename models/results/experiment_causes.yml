models:
  - name: experiment_causes
    description: One row per sample-ratio or telemetry alert and day, for the users whom it names.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: check_name
        data_type: string
        description: sample_ratio or telemetry_loss.
      - name: variant
        data_type: string
        description: The variant that the alert is about, if one.
      - name: measure
        data_type: string
        description: What the shares are of, in words.
      - name: population
        data_type: string
        description: The users to whom the fault is confined, in words, or all users.
      - name: day
        data_type: date
        description: In settings.timezone. Past 120 days, the first of several.
      - name: is_affected
        data_type: boolean
        description: The fault is confined to some days, and this is one.
      - name: share
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: Among those users on that day.
      - name: expected_share
        data_type: *double
        description: The planned share, or the other variant's loss among the same users.
      - name: share_elsewhere
        data_type: *double
        description: Among all other users on that day.
