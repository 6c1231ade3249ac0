models:
  - name: twyman_event_names
    description: >
      One row per event name that occurs, with its rows.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [event_name]
  - name: twyman_enrolled_users
    description: >
      One row per analysis and variant, with its assigned users, triggered or not.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [analysis_key, variant_key]
  - name: twyman_damaged_days
    description: >
      For each source that lost a row or a value, its rows by outcome, unreadable columns, event
      name and day.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [source_name, outcome, unreadable_columns, event_name, day_number]
  - name: twyman_damaged_users
    description: >
      Assigned users who lost a row or a value, by variant, kind of loss and its first day.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [analysis_key, variant_key, source_name, outcome, unreadable_columns, event_name,
              first_day_number]
  - name: twyman_source_ids
    description: >
      One row per source and user id, with the days of its first and last rows.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [source_name, user_id]
  - name: twyman_id_spellings
    description: >
      One row per user id anywhere, with what is left of it without the usual accidents of
      spelling, and its form, such as an address or a number after a prefix.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [user_id]
  - name: twyman_id_matches
    description: >
      How many of a source's ids are an analysis's users, spelt the same or otherwise, by the day
      of their first row.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [analysis_key, source_name, spelling, first_day_number]
  - name: twyman_id_overlaps
    description: >
      How many of a source's ids are known from elsewhere, and how many have a form that is not,
      by the day of their first row.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [source_name, first_day_number]
