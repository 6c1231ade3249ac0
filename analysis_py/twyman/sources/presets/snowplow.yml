# Snowplow: the atomic.events table from any loader, and the enriched stream's TSV.
fields:
  total: [tr_total]
  ecommerce_revenue:
    - contexts_com_snowplowanalytics_snowplow_ecommerce_transaction_1[0].revenue
    - contexts_com_snowplowanalytics_snowplow_ecommerce_transaction_1_0_0[0].revenue
    - sql: >-
        list_filter(json_extract(contexts, '$.data[*]'),
        lambda c: (c ->> 'schema') like '%snowplow.ecommerce/transaction/%')[1] ->> '$.data.revenue'
      if_has: contexts
  ecommerce_action:
    - unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1.type
    - unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1_0_0.type
    - unstruct_event.data.data.type
columns:
  user_id: [user_id]
  anonymous_id: [domain_userid]
  event_id: [event_id]
  occurred_at: [derived_tstamp, collector_tstamp]
  received_at: [collector_tstamp]
  event_name:
    - sql: >-
        case event_name when 'link_click' then 'click'
        when 'event' then coalesce(se_action, event_name) else event_name end
      if_has: se_action
    - {sql: "case event_name when 'link_click' then 'click' else event_name end", if_has: event_name}
    - event
  page_url: [page_url]
  page_view_id:
    - page_view_id
    - sql: >-
        json_extract_string(to_json(contexts_com_snowplowanalytics_snowplow_web_page_1), '$..id')[1]
      if_has: contexts_com_snowplowanalytics_snowplow_web_page_1
    - sql: >-
        json_extract_string(to_json(contexts_com_snowplowanalytics_snowplow_web_page_1_0_0), '$..id')[1]
      if_has: contexts_com_snowplowanalytics_snowplow_web_page_1_0_0
    - sql: >-
        list_filter(json_extract(contexts, '$.data[*]'),
        lambda c: (c ->> 'schema') like '%snowplow/web_page/%')[1] ->> '$.data.id'
      if_has: contexts
  value:
    # A failed payment carries a transaction too.
    - sql: >-
        coalesce(@total, case when event_name = 'snowplow_ecommerce_action' then
        case when coalesce(@ecommerce_action, 'transaction') = 'transaction'
        then @ecommerce_revenue end end)
      if_has: "@ecommerce_revenue"
    - tr_total
purchase_events: [transaction]
revenue_is_purchase: true
headerless_fields: >-
  app_id platform etl_tstamp collector_tstamp dvce_created_tstamp event event_id txn_id
  name_tracker v_tracker v_collector v_etl user_id user_ipaddress user_fingerprint domain_userid
  domain_sessionidx network_userid geo_country geo_region geo_city geo_zipcode geo_latitude
  geo_longitude geo_region_name ip_isp ip_organization ip_domain ip_netspeed page_url page_title
  page_referrer page_urlscheme page_urlhost page_urlport page_urlpath page_urlquery
  page_urlfragment refr_urlscheme refr_urlhost refr_urlport refr_urlpath refr_urlquery
  refr_urlfragment refr_medium refr_source refr_term mkt_medium mkt_source mkt_term mkt_content
  mkt_campaign contexts se_category se_action se_label se_property se_value unstruct_event
  tr_orderid tr_affiliation tr_total tr_tax tr_shipping tr_city tr_state tr_country ti_orderid
  ti_sku ti_name ti_category ti_price ti_quantity pp_xoffset_min pp_xoffset_max pp_yoffset_min
  pp_yoffset_max useragent br_name br_family br_version br_type br_renderengine br_lang
  br_features_pdf br_features_flash br_features_java br_features_director br_features_quicktime
  br_features_realplayer br_features_windowsmedia br_features_gears br_features_silverlight
  br_cookies br_colordepth br_viewwidth br_viewheight os_name os_family os_manufacturer
  os_timezone dvce_type dvce_ismobile dvce_screenwidth dvce_screenheight doc_charset doc_width
  doc_height tr_currency tr_total_base tr_tax_base tr_shipping_base ti_currency ti_price_base
  base_currency geo_timezone mkt_clickid mkt_network etl_tags dvce_sent_tstamp refr_domain_userid
  refr_dvce_tstamp derived_contexts domain_sessionid derived_tstamp event_vendor event_name
  event_format event_version event_fingerprint true_tstamp
