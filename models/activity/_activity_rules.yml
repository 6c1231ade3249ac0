# Each test sits on the edge of a counting rule. Times are microseconds.
unit_tests:
  - name: a_gap_of_exactly_thirty_minutes_starts_a_session_and_midnight_does_not
    model: twyman_session_totals
    overrides: &defaults
      macros:
        is_incremental: false
        twyman.plan:
          events: {columns: {page_view_id: text}, carried: []}
          constants:
            session_gap_us: 1800000000
            successful_click_us: 30000000
            page_view_event: "'page_view'"
            click_event: "'click'"
            is_purchase: "event_name = 'purchase'"
            query_event: "'search'"
    given:
      - input: ref('twyman_events')
        format: csv
        rows: |
          user_key,occurred_us
          1,86000000000
          1,87799999999
          1,89599999999
          2,87800000000
    expect:
      format: csv
      rows: |
        user_key,started_us,ended_us,events
        1,86000000000,87799999999,2
        1,89599999999,89599999999,1
        2,87800000000,87800000000,1

  - name: a_click_fails_on_a_return_strictly_later_and_under_thirty_seconds_later
    model: twyman_events
    overrides: *defaults
    given:
      - input: ref('twyman_users')
        format: csv
        rows: |
          user_key,user_id
          1,just_under
          2,exactly
          3,same_instant
          4,other_event
      - input: ref('twyman_stg_events')
        format: csv
        rows: |
          user_id,occurred_at,event_name
          just_under,2026-03-02 10:00:00,click
          just_under,2026-03-02 10:00:29.999999,page_view
          exactly,2026-03-02 10:00:00,click
          exactly,2026-03-02 10:00:30,page_view
          same_instant,2026-03-02 10:00:00,click
          same_instant,2026-03-02 10:00:00,page_view
          other_event,2026-03-02 10:00:00,click
          other_event,2026-03-02 10:00:01,purchase
    expect:
      format: csv
      rows: |
        user_key,event_name,is_successful_click
        1,click,false
        1,page_view,false
        2,click,true
        2,page_view,false
        3,click,true
        3,page_view,false
        4,click,true
        4,purchase,false

  - name: a_click_belongs_to_the_page_it_names_or_else_the_latest_in_its_session
    model: twyman_page_actions
    overrides: *defaults
    given:
      - input: ref('twyman_events')
        format: csv
        rows: |
          user_key,event_number,occurred_us,event_name,is_page_view,page_key,page_viewed_us
          1,1,0,page_view,true,7,0
          1,2,10,page_view,true,8,10
          1,3,20,click,false,7,10
          1,4,30,click,false,,10
          1,5,40,click,false,9,10
          1,6,1800000040,click,false,,10
      - input: ref('twyman_session_totals')
        format: csv
        rows: |
          user_key,started_us,ended_us
          1,0,40
          1,1800000040,1800000040
    expect:
      format: csv
      rows: |
        occurred_us,page_number
        20,1
        30,2
        40,
