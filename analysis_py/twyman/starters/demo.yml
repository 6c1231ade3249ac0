# Four experiments on a simulated shop. One is healthy; each of the others has a planted fault.
sources:
  events: {path: events.parquet}
  assignments: {path: assignments.parquet}

metrics:
  checkout: {type: funnel, steps: [click, add_to_cart, purchase], label: Checkout funnel}

experiments:
  faster_pages:
    <<: &shared
      start: 2026-03-02
      days: 14
      control: control
      variants: {control: 0.5, treatment: 0.5}
      guardrails: {load_time_p75: 0.05}
      segments: [platform]
      metrics:
        - page_views_per_user
        - clicks_per_user
        - revenue_per_user
        - sessions_per_user
        - click_through_rate
        - session_success_rate
        - mean_load_time
        - load_time_p95
        - checkout
    description: Smaller images, so that pages load faster.
    owner: web-platform
    tags: [speed]
    primary: session_success_rate
    mde: 0.1
  new_tab:
    <<: *shared
    description: Links open in a new tab, so quick back-button reloads vanish.
    owner: search
    tags: [navigation]
    primary: clicks_per_user
  lossy_beacons:
    <<: *shared
    description: A new click handler, which drops some of its beacons.
    owner: web-platform
    tags: [logging, speed]
    primary: click_through_rate
  confusing_button:
    <<: *shared
    description: A button that people click only until they learn what it does.
    owner: search
    tags: [navigation]
    primary: clicks_per_user
