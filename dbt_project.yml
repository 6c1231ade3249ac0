name: twyman
version: "0.1.0"
require-dbt-version: [">=1.11.0", "<2.0.0"]
profile: twyman

model-paths: [models]
macro-paths: [dbt_project/macros]
test-paths: [dbt_project/tests]
seed-paths: [dbt_project/seeds]

flags:
  send_anonymous_usage_stats: false

# Your definitions go under `vars: twyman:`. Without any, this project builds the demo.

models:
  twyman:
    +materialized: table
    # Postgres spends minutes compiling wide queries, and loops over joins whose size it misjudges.
    +sql_header: "{{ 'set local jit = off; set local enable_nestloop = off;' if target.type == 'postgres' else '' }}"
    +post_hook: "{{ twyman.gather_statistics() }}"
    setup: {+tags: twyman_setup}
    staging: {+tags: twyman_activity}
    activity: {+tags: twyman_activity}
    history: {+tags: twyman_metrics}
    trials: {+tags: twyman_metrics}
    metrics: {+tags: twyman_metrics}
    checks: {+tags: twyman_metrics}
    analysis: {+tags: twyman_analysis}
    results:
      +tags: twyman_analysis
      +materialized: "{{ 'lasting_view' if target.type == 'postgres' else 'view' }}"

# These test Twyman's own SQL, at the price of scanning large tables again.
unit_tests:
  twyman:
    +enabled: "{{ var('twyman_self_test', false) | as_bool }}"

data_tests:
  twyman:
    staging: &self_test
      +enabled: "{{ var('twyman_self_test', false) | as_bool }}"
    activity: *self_test
    history: *self_test
    trials: *self_test
    metrics: *self_test
    checks: *self_test
