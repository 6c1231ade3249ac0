models:
  - name: twyman_history
    description: >
      One row per stored row of any result table, of any run; `table_name` says which table. It
      only grows, and neither `--full-refresh` nor a host project's configuration erases it.
  - name: twyman_results_by_run
    description: >
      One row per run and row of any result table as that run showed it, reused experiments
      included. Filter on `table_name` and `run_id`.
