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
  # Properties of the [Experiment] Exposure event.
  experiment_id: ["event_properties.[Experiment] Flag Key"]
  variant: ["event_properties.[Experiment] Variant"]
