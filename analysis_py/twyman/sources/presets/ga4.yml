# Google Analytics 4: the BigQuery export as Parquet or JSON, and Fivetran's flat event table.
fields:
  value:
    [event_value_in_usd, value_in_usd,
     ecommerce_purchase_revenue_in_usd, ecommerce.purchase_revenue_in_usd]
columns:
  user_id: [user_id]
  anonymous_id: [user_pseudo_id]
  # GA4 has no event id, and distinct events of one batch share a time, so none is made up.
  event_id: [_fivetran_id]
  occurred_at: [event_timestamp, timestamp]
  event_name: [event_name, name]
  page_url:
    - param_page_location
    - sql: >-
        list_filter(json_extract(to_json(event_params), '$[*]'),
        lambda p: (p ->> 'key') = 'page_location')[1] ->> '$.value.string_value'
      if_has: event_params
  value: [{sql: "@value"}]
  stream_id: [] # theirs is a site or an app, not a sequence of messages
  device_category: [device_category, device.category]
  country: [geo_country, geo.country]
  purchase_revenue: [ecommerce_purchase_revenue_in_usd, ecommerce.purchase_revenue_in_usd]
purchase_events: [in_app_purchase]
