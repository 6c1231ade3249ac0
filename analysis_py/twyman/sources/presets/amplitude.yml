# Amplitude: the Export API's JSON Lines, and Fivetran's event table.
columns:
  user_id: [user_id]
  anonymous_id: [device_id]
  event_id: [uuid] # their event_id counts within a device
  occurred_at: [event_time]
  received_at: [server_received_time, server_upload_time]
  event_name:
    - sql: case event_type when '[Amplitude] Page Viewed' then 'page_view' else event_type end
  page_url: ["event_properties.[Amplitude] Page Location"]
  value: [event_properties.$revenue]
  # Properties of Amplitude Experiment's exposure event, as exported and as sent.
  experiment_id:
    - sql: coalesce(event_properties ->> '$."[Experiment] Flag Key"', event_properties ->> 'flag_key')
      if_has: event_properties
  variant:
    - sql: coalesce(event_properties ->> '$."[Experiment] Variant"', event_properties ->> 'variant')
      if_has: event_properties
