models:
  - name: twyman_analyses
    description: >
      One row per analysis: an experiment, a stage of one, or a rehearsal for a plan.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key]}}
  - name: twyman_variants
    description: One row per experiment and variant. Control has the key 0.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_key, variant_key]}}
  - name: twyman_computed_analyses
    description: One row per analysis that this run computes, since it is not sealed.
  - name: twyman_assigned_users
    description: >
      One row per analysis and user assigned before its end, with the variant that they got first.
      A user assigned only before the start takes part only if such users are carried in.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_enrolments
    description: One row per analysis and user who takes part in it.
  - name: twyman_units
    description: >
      One row per analysis with phases or a unit, and user who takes part. A unit belongs to the
      phase of its first assignment. `cut_us` is where a later phase moved users between variants.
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
      One row per row that any metric counts, with what it adds to each: a column named after the
      first metric that needs it, such as `revenue_per_user__total`.
  - name: twyman_span_totals
    description: >
      One row per user and distinct span of their computed analyses, with each measure summed after
      exposure, and as `<measure>__before` in the pre-period and `<measure>__long` in the long
      history. A total is null without rows. A repeated span would break the next model's grain.
  - name: twyman_user_totals
    description: One row per computed analysis and exposed user, with their totals and attributes.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, user_key]}}
  - name: twyman_row_values
    description: >
      One row per row that a quantile ranks, or that a primary metric or guardrail adds up by day.
      Each stands once, however many experiments count it.
  - name: twyman_user_metrics
    description: >
      One row per exposed user of each experiment that is not sealed. Each metric but a quantile
      has a column: the user's own total or mean, uncapped, and null while their window is open.
      Beside it stand `<metric>__before`, and for a ratio or an average `<metric>__numerator` and
      `<metric>__denominator`. If any experiment has phases or a unit, so do `unit_id` and `phase`.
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
  - name: twyman_page_metrics
    description: One row per row that a quantile ranks, with a column for each such metric.
    columns:
      - name: user_id
        description: As written in the source.
      - name: occurred_at
        description: In UTC. For a session, its start.
  - name: twyman_samples
    description: >
      One row per sampled row and listed column, not yet masked, and one per name or id to mask.
