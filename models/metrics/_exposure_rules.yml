unit_tests:
  - name: exposure_is_the_first_assignment_from_the_start_to_just_before_the_end
    model: twyman_enrolments
    overrides:
      macros:
        twyman.activity_relations: {}
        twyman.plan:
          constants: {as_of_us: 1000}
          literal_tables:
            analyses: >
              select 1 as analysis_key, 1 as experiment_key, 100 as starts_us, 200 as ends_us,
              true as carries_over
    given:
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
          in_two,1,100,0
          in_two,1,199,1
          moved_at_end,1,199,0
          moved_at_end,1,200,1
    expect:
      format: csv
      rows: |
        user_key,variant_key,assigned_us,first_assigned_us,is_in_two_variants
        1,0,100,100,false
        3,1,100,50,false
        4,1,120,99,false
        5,0,100,100,true
        6,0,199,199,false
