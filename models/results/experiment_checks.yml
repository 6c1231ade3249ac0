models:
  - name: experiment_checks
    description: One row per check and subject.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: check_name
        data_type: string
        description: Which check.
      - name: metric
        data_type: string
        description: The metric that the check is about, if one.
      - name: variant
        data_type: string
        description: The variant that it is about, if one.
      - name: segment
        data_type: string
        description: The segmentation that it is about, if one.
      - name: status
        data_type: string
        description: pass, note, alert or skipped.
      - name: statistic
        data_type: &double "{{ 'double' if target.type == 'spark' else 'double precision' }}"
        description: The size of what the check measured.
      - name: p_value
        data_type: *double
        description: The check's p-value, if it has one.
      - name: message
        data_type: string
        description: What was found and what to do, in words.
