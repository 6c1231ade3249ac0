models:
  - name: experiment_runs
    description: One row per run that has ever finished.
    config:
      contract: {enforced: true}
    columns:
      - name: run_id
        data_type: bigint
        description: Counts up from 1. The other tables show the highest.
      - name: as_of
        data_type: &time "{{ 'timestamp_ntz' if target.type == 'spark' else 'timestamp' }}"
        description: Rows from this time on were invisible.
      - name: started_at
        data_type: *time
        description: When the run began, in UTC.
      - name: finished_at
        data_type: *time
        description: When the analysis ended, in UTC.
      - name: seconds
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: From reading the definitions to the end of the analysis.
      - name: twyman_version
        data_type: string
        description: The release that ran.
      - name: format_version
        data_type: bigint
        description: The history's format.
      - name: rows_read
        data_type: bigint
        description: In all sources.
      - name: rows_used
        data_type: bigint
        description: Neither duplicates nor set aside.
      - name: experiments_computed
        data_type: bigint
        description: Experiments analysed in this run.
      - name: experiments_reused
        data_type: bigint
        description: Finished experiments whose stored results stood.
      - name: definitions
        data_type: string
        description: As JSON, with defaults filled in.
      - name: is_demo
        data_type: boolean
        description: Whether it was the demo.
      - name: experiments_left_alone
        data_type: bigint
        description: Those that `--experiment` did not name. They show an earlier run's results.
