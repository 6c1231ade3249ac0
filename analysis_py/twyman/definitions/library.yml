# Metrics that any experiment can name without defining them.
page_views_per_user: {type: count, of: page_views}
clicks_per_user: {type: count, of: observations, where: is_click}
revenue_per_user: {type: sum, of: observations, where: is_purchase, value: value}
sessions_per_user: {type: count, of: sessions}
mean_load_time: {type: average, of: page_views, value: load_time_ms, better: lower}
click_through_rate: {type: average, of: page_views, value: clicks}
revenue_per_thousand_page_views: {type: average, of: page_views, value: revenue, scale: 1000}
session_success_rate: {type: average, of: sessions, value: is_successful}
time_to_success: {type: average, of: sessions, value: seconds_to_success, better: lower}
page_views_per_session: {type: average, of: sessions, value: page_views}
queries_per_session: {type: average, of: sessions, value: queries, better: lower}
load_time_p50: {type: quantile, of: page_views, value: load_time_ms, p: 0.5, better: lower}
load_time_p75: {type: quantile, of: page_views, value: load_time_ms, p: 0.75, better: lower}
load_time_p95: {type: quantile, of: page_views, value: load_time_ms, p: 0.95, better: lower}
