models:
  - name: twyman_event_volumes
    description: >
      One row per analysis, source and day, with the activity of its assigned users from
      their pre-period to the end. Events count on the day on which their session started.
      Analysis 0 stands for a whole source, and has its newest time.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, source_name, day_number]}}
  - name: twyman_interaction_moments
    description: >
      One row per analysis, variant, overlapping experiment and variant of that experiment, with
      the primary metric's sums. They are centred on the whole variant's means.
    data_tests:
      - twyman.grain:
          arguments: {columns: [analysis_key, variant_key, neighbour_key, neighbour_variant_key]}
  - name: twyman_capped_moments
    description: >
      One row per analysis, metric with extreme users, and variant, with the metric's sums after
      capping every user at the pooled 99th percentile. `candidate` is the metric's position
      among the plan's outlier candidates, counted from 1.
    data_tests:
      - twyman.grain: {arguments: {columns: [analysis_key, candidate, variant_key]}}
