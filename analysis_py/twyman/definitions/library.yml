# Metrics that any experiment can name without defining them.
page_views_per_user:
  label: Page views per user
  description: How many pages each user saw.
  type: count
  of: page_views

clicks_per_user:
  label: Clicks per user
  description: How many times each user clicked.
  type: count
  of: observations
  where: is_click

revenue_per_user:
  label: Revenue per user
  description: What each user spent, counting those who bought nothing.
  type: sum
  of: observations
  where: is_purchase
  value: value

sessions_per_user:
  label: Sessions per user
  description: How many visits each user made.
  type: count
  of: sessions

active_days:
  label: Active days
  description: On how many days each user did anything.
  type: active_days

mean_load_time:
  label: Mean load time
  unit: ms
  description: How long a page takes to load, on average.
  type: average
  of: page_views
  value: load_time_ms
  better: lower

click_through_rate:
  label: Click-through rate
  unit: '%'
  description: Clicks per page view.
  type: average
  of: page_views
  value: clicks

revenue_per_thousand_page_views:
  label: Revenue per 1,000 page views
  description: What a thousand page views earn.
  type: average
  of: page_views
  value: revenue
  scale: 1000

session_success_rate:
  label: Session success rate
  unit: '%'
  description: The share of sessions that succeed.
  type: average
  of: sessions
  value: is_successful

time_to_success:
  label: Time to success
  unit: s
  description: How long a session takes to reach its first success.
  type: average
  of: sessions
  value: seconds_to_success
  better: lower

page_views_per_session:
  label: Page views per session
  description: How many pages a visit has.
  type: average
  of: sessions
  value: page_views

queries_per_session:
  label: Queries per session
  description: How many searches a visit takes.
  type: average
  of: sessions
  value: queries
  better: lower

load_time_p50:
  label: Median load time
  unit: ms
  description: Half of page views load within this time.
  type: quantile
  of: page_views
  value: load_time_ms
  p: 0.5
  better: lower

load_time_p75:
  label: Load time p75
  unit: ms
  description: Three in four page views load within this time.
  type: quantile
  of: page_views
  value: load_time_ms
  p: 0.75
  better: lower

load_time_p95:
  label: Load time p95
  unit: ms
  description: 19 in 20 page views load within this time.
  type: quantile
  of: page_views
  value: load_time_ms
  p: 0.95
  better: lower
