# Amplitude: the Export API's archive of JSON Lines, and Fivetran's event table.
fields:
  revenue: [event_properties.$revenue]
  price: [event_properties.$price]
  quantity: [event_properties.$quantity]
  flag: ["event_properties.[Experiment] Flag Key", event_properties.flag_key]
  variant: ["event_properties.[Experiment] Variant", event_properties.variant]
columns:
  user_id: [user_id]
  anonymous_id: [device_id]
  event_id: [uuid] # their event_id counts within a device
  occurred_at: [event_time]
  received_at: [server_received_time, server_upload_time]
  event_name:
    - sql: case event_type when '[Amplitude] Page Viewed' then 'page_view' else event_type end
  page_url: ["event_properties.[Amplitude] Page Location"]
  # A price and quantity that do not multiply stay text, and so are reported as unreadable.
  value:
    - sql: >-
        coalesce(@revenue, (number(@price) * number(@quantity)) || '',
        @price || coalesce(' x ' || @quantity, ''))
  experiment_id: [{sql: "@flag"}]
  variant: [{sql: "@variant"}]
synonyms: ["[Experiment] Exposure", $exposure]
purchase_events: [revenue_amount]
revenue_is_purchase: true
repeats_of_purchases: [verified_revenue, unverified_revenue]
