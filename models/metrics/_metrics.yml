models:
  - name: twyman_enrolments
    description: One row per analysis and assigned user, users in two variants included.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_triggers
    description: One row per analysis with a trigger and user who met it.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_exposures
    description: One row per analysis and user who counts in it, with the bounds of their periods.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_user_attributes
    description: One row per analysis and user, from the first assignment. Empty if unused.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_measured_rows
    description: >
      One row per row that any metric counts. Each table's measures share the numbered columns.
  - name: twyman_fingerprints
    description: >
      One row per input and span of days: a hash that changes whenever those rows do.
    data_tests:
      - twyman.grain: {arguments: {columns: [kind, owner_key, column_name, first_day, last_day]}}
  - name: twyman_signatures
    description: >
      One row per experiment: a hash of all the data that its results depend on.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id]}}
  - name: twyman_reuse
    description: >
      One row per experiment. `computed_in_run` names the run whose results still hold, if one does.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id]}}
  - name: twyman_all_user_totals
    description: One row per analysis and exposed user, with each measure summed over each period.
  - name: twyman_user_totals
    description: One row per exposed user of each analysis that this run computes.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_user_metrics
    description: >
      One row per experiment and exposed user, with a column for each metric but quantiles: the
      user's own total or mean, uncapped, and null while their window is open. It is computed when
      read.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id, user_id]}}
    columns:
      - name: experiment_id
        description: The experiment's name in the definitions.
      - name: user_id
        description: As written in the source.
      - name: variant
        description: The user's variant.
      - name: exposed_at
        description: When the user's rows start to count, in UTC.
  - name: twyman_cutoffs
    description: One row per analysis, with the pooled percentiles behind caps and step features.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key]}}
  - name: twyman_user_variables
    description: One row per analysis and user, with the outcomes and features of every estimate.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_user_days
    description: One row per analysis, user and day with activity or exposure, for watched metrics.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key, day_number]}}
  - name: twyman_running_variables
    description: >
      One row per row of twyman_user_days: the user's outcomes so far, and the day on which they
      next change.
