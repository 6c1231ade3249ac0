# Optimizely's events export: conversions as events, and decisions as assignments.
columns:
  user_id: [visitor_id]
  event_id: [uuid]
  occurred_at: [timestamp]
  assigned_at: [timestamp]
  received_at: [process_timestamp]
  event_name: [event_name]
  experiment_id: [experiment_id]
  variant: [variation_id]
  # Revenue is exported in cents. Their `value` is a free numeric tag.
  value: [{sql: "revenue / 100.0", if_has: revenue}]
  tag_value: [value]
  browser:
    - {sql: "list_filter(attributes, lambda a: a.type = 'browserId')[1].value", if_has: attributes}
  device:
    - {sql: "list_filter(attributes, lambda a: a.type = 'device')[1].value", if_has: attributes}
# A visitor who is held back has a variation, but sees the original.
assignments_where: [{sql: is_holdback is not true, if_has: is_holdback}]
revenue_is_purchase: true
