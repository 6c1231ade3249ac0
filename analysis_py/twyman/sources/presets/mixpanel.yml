# Mixpanel: the raw export's JSON Lines, and the flat event table of a pipeline or Fivetran.
columns:
  user_id: [distinct_id, properties.distinct_id]
  anonymous_id: [device_id, properties.$device_id]
  # Mixpanel takes two rows for one event only if name, user, time and insert id all agree.
  # Fivetran's event_id names the kind of event.
  event_id:
    - {sql: "insert_id || '|' || concat_ws('|', event_name, distinct_id, time)", if_has: event_name}
    - {sql: "insert_id || '|' || concat_ws('|', name, distinct_id, time)", if_has: name}
    - sql: >-
        json_extract_string(properties, '$."$insert_id"') || '|'
        || concat_ws('|', event, properties ->> 'distinct_id', properties ->> 'time')
      if_has: event
  occurred_at: [time, properties.time]
  event_name:
    - sql: case event_name when '$mp_web_page_view' then 'page_view' else event_name end
      if_has: event_name
    - {sql: "case event when '$mp_web_page_view' then 'page_view' else event end", if_has: event}
    - {sql: "case name when '$mp_web_page_view' then 'page_view' else name end", if_has: name}
  page_url: [current_url, properties.$current_url]
  # Properties of the $experiment_started event.
  experiment_id: [experiment_name, properties.Experiment name]
  variant: [variant_name, properties.Variant name]
