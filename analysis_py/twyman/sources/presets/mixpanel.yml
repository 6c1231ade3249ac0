# Mixpanel: the raw export, JSON and schematized pipelines, and Fivetran's event table.
fields:
  distinct_id: [distinct_id, properties.distinct_id]
  user_id: [mp_user_id, properties.$user_id, {sql: user_id, if_has: event_name}]
  device_id: [mp_device_id, properties.$device_id, device_id]
  insert_id: [mp_insert_id, insert_id, properties.$insert_id]
  time: [time, properties.time]
  name: [mp_event_name, event_name, event, name]
  url: [mp_current_url, current_url, properties.$current_url]
  experiment: [experiment_name, properties.Experiment name]
  variant: [variant_name, properties.Variant name]
columns:
  # Until a visitor logs in, their distinct_id is their device's id, with or without a prefix.
  user_id:
    - sql: >-
        case when @distinct_id like '$device:%' or @distinct_id = @device_id then @user_id
        else coalesce(@distinct_id, @user_id) end
  anonymous_id:
    - sql: >-
        replace(coalesce(@device_id, case when @distinct_id like '$device:%' then @distinct_id end),
        '$device:', '')
  # Mixpanel takes two rows for one event only if name, user, time and insert id all agree.
  # Fivetran's event_id names the kind of event.
  event_id:
    - {sql: "@insert_id || '|' || concat_ws('|', @name, @distinct_id, @time)", if_has: "@insert_id"}
  occurred_at: [time, properties.time]
  event_name: [{sql: "case @name when '$mp_web_page_view' then 'page_view' else @name end"}]
  page_url: [{sql: "@url"}]
  # Properties of the $experiment_started event.
  experiment_id: [{sql: "@experiment"}]
  variant: [{sql: "@variant"}]
# Projects from before 2023 count their epochs on the project's clock.
epochs_are_local: true
