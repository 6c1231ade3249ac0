models:
  - name: twyman_request
    description: One row. The definitions and options of this run, for the Python stage.
  - name: twyman_last_records
    description: >
      One row per experiment in the history, the demo's apart from the others: whether its latest
      run showed it sealed. The plan finds from this how far back to read.
  - name: twyman_plan
    description: >
      One row. The definitions, checked against the sources and compiled to JSON. Every later
      model reads it when it runs, so the DAG is the same for any metrics and experiments.
    config:
      pre_hook: {sql: "{{ twyman.renew_request() }}", transaction: false}
      post_hook: "{{ twyman.stop_on_error() }}"
