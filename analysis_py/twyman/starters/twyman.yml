# Twyman's definitions. `twyman run` reads this file. To try it on your own data, change the two
# paths, name your columns, and replace the metrics and the experiment with your own.

sources:
  # One row per event. Needs user_id, occurred_at and event_name.
  events:
    path: data/events.csv   # CSV, TSV, JSON Lines or Parquet; a file, a folder or a glob
    # preset: snowplow      # or amplitude, ga4, mixpanel, optimizely, segment
    # columns:              # ours: theirs, where the names differ
    #   user_id: client_id
    #   occurred_at: timestamp
    #   event_name: action
    #   event_id: {sql: "concat_ws('|', client_id, action, timestamp)"}   # drops repeated rows

  # Who got which variant. Needs user_id and variant. Without assigned_at, all begin at `start`.
  assignments:
    path: data/assignments.csv
    # columns: {user_id: client_id, variant: bucket, assigned_at: timestamp}

# The classic metrics need no entry: page_views_per_user, clicks_per_user, revenue_per_user,
# sessions_per_user, click_through_rate, session_success_rate, load_time_p75 and more. They look for
# events named page_view, click and purchase, and for the columns value and load_time_ms.
metrics:
  conversion: {type: proportion, of: observations, where: "event_name = 'purchase'"}
  checkout: {type: funnel, steps: [click, add_to_cart, purchase]}

experiments:
  faster_pages:             # as in the assignments' experiment_id column, if they have one
    start: 2026-03-02       # UTC
    days: 14                # the planned length
    control: control        # variants are spelt as in the assignments
    variants: {control: 0.5, treatment: 0.5}   # the planned split; [a, b] if it is unknown
    primary: session_success_rate              # the one metric that decides
    mde: 0.1                                   # the smallest relative change worth detecting
    guardrails: {load_time_p75: 0.05}          # the worst tolerable relative change
    metrics: [click_through_rate, revenue_per_user, conversion, checkout]
    segments: [platform]                       # columns of the assignments
