{{ config(post_hook='{{ twyman.total_later_slices() }}') }}
{%- set plan = twyman.plan() %}

{{ twyman.user_totals(twyman.pending_exposures(plan)[0], plan) }}
