# Each test sits on the edge of a counting rule. Times are microseconds.
unit_tests:
  - name: exposure_is_the_first_assignment_from_the_start_to_just_before_the_end
    model: twyman_assigned_users
    overrides:
      macros:
        twyman.activity_relations: {}
        twyman.plan: {constants: {as_of_us: 1000}}
    given:
      - input: ref('twyman_analyses')
        rows:
          - {analysis_key: 1, experiment_key: 1, starts_us: 100, ends_us: 200, is_first: true, logs_only_changes: false}
      - input: ref('twyman_users')
        format: csv
        rows: |
          user_key,user_id
          1,at_start
          2,at_end
          3,only_before
          4,moved_at_start
          5,in_two
          6,moved_at_end
      - input: ref('twyman_stg_assignments')
        format: csv
        rows: |
          user_id,_experiment_key,_assigned_us,_variant_key
          at_start,1,100,0
          at_start,1,150,0
          at_end,1,200,0
          only_before,1,50,0
          only_before,1,99,1
          moved_at_start,1,99,0
          moved_at_start,1,120,1
          in_two,1,100,1
          in_two,1,199,0
          moved_at_end,1,199,0
          moved_at_end,1,200,1
    expect:
      format: csv
      rows: |
        user_key,variant_key,assigned_us,first_assigned_us,is_in_two_variants,takes_part
        1,0,100,100,false,true
        3,1,100,50,false,false
        4,1,120,99,false,true
        5,1,100,100,true,true
        6,0,199,199,false,true

  # Each row's value is a power of two, so a total says exactly which rows it took.
  - name: totals_take_the_rows_on_their_periods_edges_and_none_beyond
    model: twyman_span_totals
    overrides:
      macros:
        twyman.slice_count: 1
        twyman.plan:
          constants: {pre_period_us: 50, as_of_us: 300}
          passes:
            - name: purchases
              table: purchases
              periods:
                - {kind: during, flag: is_during, totals: {spend: spend}}
                - {kind: before, flag: is_before, totals: {spend__before: spend}}
                - {kind: during, flag: in_window, after_us: 10, until_us: 110, totals: {late_spend: spend}}
    given:
      - input: ref('twyman_computed_analyses')
        rows: [{analysis_key: 1}, {analysis_key: 3}, {analysis_key: 4}, {analysis_key: 5}]
      - input: ref('twyman_exposures')
        format: csv
        rows: |
          analysis_key,user_key,first_assigned_us,exposed_us,ends_us,stopped_us
          1,1,90,100,200,999
          1,2,100,100,200,999
          2,1,100,100,200,999
          3,1,90,100,400,999
          4,1,90,100,500,999
          5,1,100,100,200,999
      - input: ref('twyman_measured_rows')
        format: sql
        rows: |
          select 'purchases' as table_name, 1 as user_key, * from (values
            (1, 39, 39, 40), (2, 40, 40, 41), (4, 89, 89, 90), (8, 89, 89, 91), (16, 99, 99, 100),
            (32, 100, 95, 130), (64, 109, 109, 110), (128, 110, 110, 111), (256, 230, 199, 260),
            (512, 200, 200, 201), (1024, 210, 210, 211), (2048, 211, 211, 212)
          ) as purchases (spend, since_us, until_us, settled_us)
    expect:
      format: sql
      rows: |
        select *, 100 as exposed_us, 999 as stopped_us
        from (values
          (1, 90, 200, 480, 6, 1920), (2, 100, 200, null, null, null), (1, 90, 300, 4064, 6, 1920),
          (1, 100, 200, 480, 28, 1920)
        ) as totals (user_key, first_assigned_us, ends_us, spend, spend__before, late_spend)

  - name: each_computed_exposure_takes_the_totals_of_its_own_span
    model: twyman_user_totals
    overrides:
      macros:
        twyman.plan:
          constants: {as_of_us: 300}
          passes: [{table: purchases, periods: [{totals: {spend: spend}}]}]
    given:
      - input: ref('twyman_computed_analyses')
        rows: [{analysis_key: 1}, {analysis_key: 3}, {analysis_key: 4}, {analysis_key: 5}]
      - input: ref('twyman_user_attributes')
        rows: []
      - input: ref('twyman_exposures')
        format: csv
        rows: |
          analysis_key,user_key,first_assigned_us,exposed_us,ends_us,stopped_us
          1,1,90,100,200,999
          2,1,100,100,200,999
          3,1,90,100,400,999
          4,1,90,100,500,999
          5,1,100,100,200,999
      - input: ref('twyman_span_totals')
        format: sql
        rows: |
          select 1 as user_key, 100 as exposed_us, 999 as stopped_us, *
          from (values (90, 200, 1), (90, 300, 2), (100, 200, 4)) as spans (first_assigned_us, ends_us, spend)
    expect:
      format: sql
      rows: |
        select *, 1 as user_key, null as variant_key, 100 as exposed_us
        from (values (1, 90, 1), (3, 90, 2), (4, 90, 2), (5, 100, 4)) as totals (analysis_key, first_assigned_us, spend)
