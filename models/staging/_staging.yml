models:
  - name: twyman_stg_identities
    description: >
      One row per link from an anonymous id to a user. `_reason` says why a link is not used; an id
      that several users share stays anonymous.
    data_tests:
      - unique: {arguments: {column_name: anonymous_id}, config: {where: _reason is null}}
  - name: twyman_source_events
    description: One row per row of the events source. `_reason` says why one is set aside.
  - name: twyman_repeated_events
    description: One row per event whose id, or whole content if it has none, hashes like another's.
    data_tests:
      - not_null: {arguments: {column_name: _repeat_number}}
  - name: twyman_stg_events
    description: One row per event that counts. Of those that share an id, the first received.
    data_tests:
      - not_null: {arguments: {column_name: user_id}}
      - not_null: {arguments: {column_name: occurred_at}}
  - name: twyman_stg_assignments
    description: >
      One row per row of the assignments source, with the columns that it borrows from dimension
      tables. `_reason` says why one is set aside.
    data_tests:
      - not_null: {arguments: {column_name: _variant_key}, config: {where: _reason is null}}
  - name: twyman_stg_facts
    description: >
      One row per row of every other source, each source with columns of its own. `_reason` says why
      one is set aside. Where `_is_date`, the row has no time of day, and `occurred_at` starts its day.
      A dimension table's rows have no time at all.
    data_tests:
      - not_null: {arguments: {column_name: source_name}}
      - not_null: {arguments: {column_name: _is_date}}
  - name: twyman_filtered_rows
    description: >
      The rows that a source's `where` drops, by outcome, and by day and user where it was null.
    data_tests:
      - twyman.grain: {arguments: {columns: [source_name, outcome, day_number, user_id]}}
  - name: twyman_row_tallies
    description: >
      Each source's rows by outcome, unreadable columns, event name and day. Rows that lost
      something are also told apart by user. `place` is the file and column of one such loss.
    data_tests:
      - twyman.grain:
          arguments:
            columns: [source_name, outcome, unreadable_columns, event_name, day_number, user_id]
  - name: twyman_row_counts
    description: One row per source and outcome. A source's counts add up to the rows read.
    data_tests:
      - twyman.grain: {arguments: {columns: [source_name, outcome]}}
