models:
  - name: twyman_enrolment_counts
    description: One row per analysis, variant and day of assignment.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, day_number]}}
  - name: twyman_centres
    description: One row per analysis and variant, with variables' means and some extremes.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key]}}
  - name: twyman_moments
    description: >
      One row per arm: an analysis, segment value and variant. `sums` holds the plan's terms, of
      variables less their centres.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, segment_key, segment_value]}}
  - name: twyman_series_members
    description: One row per arm, series and user.
  - name: twyman_daily_bins
    description: One row per histogram, series, 1% bin and, for whole variants, day.
    data_tests:
      - twyman.grain: {arguments: {columns: [histogram_key, series_key, bin, day_number]}}
  - name: twyman_bin_splits
    description: One row per histogram, series and 1% bin, with the pieces to split it into.
    data_tests:
      - twyman.grain: {arguments: {columns: [histogram_key, series_key, bin]}}
  - name: twyman_histograms
    description: >
      One row per histogram, series and piece of a bin. A positive `histogram_key` is an arm's key;
      a negative one is a cohort's pre-period.
    data_tests:
      - twyman.grain: {arguments: {columns: [histogram_key, series_key, bin, piece]}}
  - name: twyman_thresholds
    description: One row per histogram and series, with the value at each quantile level.
    data_tests:
      - twyman.grain: {arguments: {columns: [histogram_key, series_key]}}
  - name: twyman_count_moments
    description: >
      One row per arm and series: moments of each user's counts under the thresholds. Under a tight
      memory limit, each slice of users has rows of its own, which add up.
    data_tests:
      - twyman.grain: {arguments: {columns: [arm_key, series_key]}}
  - name: twyman_cumulative_moments
    description: One row per analysis, variant and span of days in which users' outcomes stood.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, day_number, next_day_number]}}
  - name: twyman_cumulative_user_bins
    description: One row per series of users' values, analysis, variant, span of days and 1% bin.
  - name: twyman_tenure_moments
    description: One row per analysis, variant, day of exposure and day of activity.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, variant_key, exposure_day_number, day_number]}}
  - name: twyman_evaluation_counts
    description: One row per experiment, offline or shadow stage, and group of cases.
    data_tests:
      - twyman.grain: {arguments: {columns: [experiment_id, stage, case_group]}}
  - name: twyman_samples
    description: >
      One row per sampled row and listed column, not yet masked, and one per name or id to mask.
