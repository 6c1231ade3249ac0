models:
  - name: experiment_overview
    description: One row per experiment.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: description
        data_type: string
        description: From the definitions.
      - name: control
        data_type: string
        description: The control variant.
      - name: primary_metric
        data_type: string
        description: The metric that decides.
      - name: started_at
        data_type: &time "{{ 'timestamp_ntz' if target.type == 'spark' else 'timestamp' }}"
        description: The start, in UTC.
      - name: ends_at
        data_type: *time
        description: The planned end or the stop, exclusive. Null while it is open-ended.
      - name: planned_days
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The planned length. Null if it is open-ended.
      - name: elapsed_days
        data_type: *double
        description: Days run so far.
      - name: is_complete
        data_type: boolean
        description: The end, and the primary metric's and guardrails' windows, have passed.
      - name: users
        data_type: bigint
        description: Exposed users in all variants.
      - name: is_trusted
        data_type: boolean
        description: False when an alert spoils these numbers.
      - name: owner
        data_type: string
        description: From the definitions.
      - name: tags
        data_type: string
        description: From the definitions, joined by a comma and a space.
      - name: mde_reached_on
        data_type: date
        description: While it runs, the day by which it should have enough users to detect its `mde`.
      - name: alpha
        data_type: *double
        description: The false-positive rate of its tests and intervals.
      - name: unit
        data_type: string
        description: What was randomised, as `unit` names it, or `time slot` in a switchback.
      - name: units
        data_type: bigint
        description: How many of those the results cover.
      - name: phases
        data_type: string
        description: Each planned split, control first, and its first day. Null without `phases`.
      - name: is_sequential
        data_type: boolean
        description: Only the sequential intervals are valid, since it is running, open-ended, stopped or replanned.
      - name: is_sealed
        data_type: boolean
        description: Its results have settled, and runs no longer recompute them.
