models:
  - name: twyman_enrolment_counts
    description: One row per analysis, variant, day of assignment and phase.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, day_number, phase_key]}}
  - name: twyman_event_volumes
    description: >
      One row per analysis, source and day, with the activity of its assigned users from
      their pre-period to the end. Events count on the day on which their session started.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, source_name, day_number]}}
  - name: twyman_evaluation_counts
    description: One row per experiment, offline or shadow stage, and group of cases.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id, stage, case_group]}}
