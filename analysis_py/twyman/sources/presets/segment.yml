# Segment's warehouse tables (tracks, pages, one for each event, identifies) and its raw JSON.
columns:
  user_id: [user_id]
  anonymous_id: [anonymous_id]
  event_id: [message_id, id]
  occurred_at: [timestamp]
  received_at: [received_at]
  event_name:
    - {sql: "case type when 'page' then 'page_view' else coalesce(event, type) end", if_has: message_id}
    - {sql: "case type when 'page' then 'page_view' else type end", if_has: message_id}
    - sql: coalesce(event, case when path is not null then 'page_view' end)
      if_has: path
    - event
    - {sql: "'page_view'", if_has: path}
  page_url: [context_page_url, url, context.page.url, properties.url]
  value: [revenue, properties.revenue]
  # Properties of the Experiment Viewed event.
  experiment_id: [experiment_id, properties.experiment_id]
  variant: [variation_name, variation_id, properties.variation_name]
  page_view_id: []
  stream_id: []
  sequence_number: []
