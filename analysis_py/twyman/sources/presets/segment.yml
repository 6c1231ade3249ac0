# Segment's warehouse tables (tracks, pages, one for each event, identifies) and its raw JSON.
fields:
  event: [event]
  type: [type]
  url: [context_page_url, url, context.page.url, properties.url]
  revenue: [revenue, properties.revenue]
  total: [total, properties.total]
  # The specification has snake_case, and Segment's own integrations send camelCase.
  experiment:
    [experiment_id, properties.experiment_id, properties.experimentId,
     experiment_name, properties.experiment_name, properties.experimentName]
  variant:
    [variation_name, properties.variation_name, properties.variationName,
     variation_id, properties.variation_id, properties.variationId]
  holdback: [is_in_campaign_holdback, properties.isInCampaignHoldback]
columns:
  user_id: [user_id]
  anonymous_id: [anonymous_id]
  event_id: [message_id, id]
  occurred_at: [timestamp]
  received_at: [received_at]
  event_name:
    - sql: case @type when 'page' then 'page_view' else coalesce(@event, @type) end
      if_has: message_id
    - sql: coalesce(event, case when path is not null then 'page_view' end)
      if_has: path
    - event
    - {sql: "'page_view'", if_has: path}
  page_url: [{sql: "@url"}]
  value:
    - sql: >-
        coalesce(@revenue, case when replace(lower(@event), ' ', '_')
        in ('order_completed', 'completed_order') then @total end)
      if_has: "@total"
    - sql: "@revenue"
  experiment_id: [{sql: "@experiment"}]
  variant: [{sql: "@variant"}]
  page_view_id: []
  stream_id: []
  sequence_number: []
assignments_where: [{sql: "coalesce(lower(@holdback), '') not in ('true', 't', '1')"}]
slugs_event_names: true
# Checkouts and refunds carry `revenue` too.
purchase_events: [Order Completed, order_completed, Completed Order, completed_order]
