models:
  - name: twyman_users
    description: >
      One row per user, with the times of their first and last events. The key stays while the user
      only gains new sessions, and is replaced by a higher one on any other change, which tells the
      other activity tables whose rows to rebuild.
    data_tests:
      - twyman.grain: {arguments: {columns: [user_key]}}
  - name: twyman_events
    description: One row per event, with integer keys and whether it is a successful click.
    data_tests:
      - twyman.grain: {arguments: {columns: [user_key, event_number]}}
  - name: twyman_session_totals
    description: One row per session, with integer keys.
    data_tests:
      - twyman.grain: {arguments: {columns: [user_key, started_us]}}
  - name: twyman_page_actions
    description: One row per click or purchase that names a page view or follows one in its session.
  - name: twyman_page_totals
    description: >
      One row per page view, with integer keys. `prompt_clicks` and `prompt_revenue` leave out what
      came a session gap or more later, and are null if nothing did.
  - name: twyman_observations
    description: One row per event, with the source's attributes after these columns.
    columns:
      - name: user_id
        description: As written in the source.
      - name: session_id
        description: The user's id and the session's start.
      - name: occurred_at
        description: In UTC.
      - name: event_name
        description: As written in the source.
      - name: value
        description: The event's amount, such as a purchase's revenue.
      - name: load_time_ms
        description: How long the page took to load.
      - name: is_page_view
        description: Its name is the `page_view_event` setting.
      - name: is_click
        description: Its name is the `click_event` setting.
      - name: is_purchase
        description: Its name is the `purchase_event` setting.
      - name: is_successful_click
        description: A click after which the user did not quickly come back.
      - name: seconds_since_page_view
        description: Since the latest page view in the session, if there is one.
  - name: twyman_page_views
    description: One row per page view, with the source's attributes.
    columns:
      - name: user_id
        description: As written in the source.
      - name: session_id
        description: The user's id and the session's start.
      - name: occurred_at
        description: In UTC.
      - name: load_time_ms
        description: How long the page took to load.
      - name: clicks
        description: Clicks that belong to it.
      - name: revenue
        description: The value of the purchases that belong to it.
  - name: twyman_sessions
    description: One row per session.
    data_tests:
      - twyman.grain: {arguments: {columns: [session_id]}}
    columns:
      - name: user_id
        description: As written in the source.
      - name: session_id
        description: The user's id and the session's start.
      - name: started_at
        description: The first event's time, in UTC.
      - name: ended_at
        description: The last event's time, in UTC.
      - name: duration_seconds
        description: From the first event to the last.
      - name: events
        description: Events of any name.
      - name: page_views
        description: Page views.
      - name: clicks
        description: Clicks.
      - name: queries
        description: Events named by the `query_event` setting.
      - name: revenue
        description: The value of its purchases.
      - name: is_successful
        description: It has a successful click.
      - name: seconds_to_success
        description: From the start to the first successful click, capped; null without one.
