# Six experiments on a simulated shop: a healthy one, three with a planted fault, a ramp, and one
# that is randomised by account.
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
  new_search:
    description: A new search engine, ramped from 10% to 50%. It changes nothing.
    owner: search
    start: 2026-03-02
    days: 14
    control: control
    variants: {control: 90, treatment: 10}
    phases:
      - {start: 2026-03-06, variants: {control: 75, treatment: 25}}
      - {start: 2026-03-09, variants: {control: 50, treatment: 50}}
    primary: page_views_per_user
    metrics: [click_through_rate]
  team_carts:
    description: A cart that a whole account shares.
    owner: checkout
    start: 2026-03-02
    days: 14
    control: control
    variants: {control: 0.5, treatment: 0.5}
    unit: account_id
    primary: clicks_per_user
    metrics: [page_views_per_user]
