models:
  - name: twyman_input_contract
    description: One row. Runs the input suite on the row counts, and stops the build if it fails.
    config:
      post_hook: "{{ twyman.stop_on_error() }}"
  - name: twyman_findings
    description: One row per row of any result table in this run; `table_name` says which.
  - name: twyman_masked_samples
    description: One row per sampled row and listed column, masked for reviewers.
