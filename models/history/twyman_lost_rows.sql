{%- set plan = twyman.plan() -%}
{%- set text, day_us = dbt.type_string(), plan.constants.day_us %}

with

stored_inputs as (
    {{ twyman.stored_rows('inputs', {
        'run_id': 'bigint', 'source_name': text, 'outcome': text, 'row_count': 'bigint',
    }) }}
),

-- Release 0.1 stored no counts by day, so its results can only be held against whole sources.
uncounted as (
    select
        stored.experiment_id,
        spans.source_name,
        {{ twyman.whole('stored.computed_us - 1', day_us) }} as until_day,
        sum(stored_inputs.row_count) as rows_before
    from {{ ref('twyman_stored_results') }} as stored
    inner join ({{ plan.literal_tables.experiment_spans }}) as spans
        on stored.experiment_id = spans.experiment_id
    inner join stored_inputs
        on stored.stored_in_run = stored_inputs.run_id and spans.source_name = stored_inputs.source_name
    where
        not stored.has_counts
        and not stored.accepts_loss
        and stored.is_final
        and stored.computed_us <= {{ plan.constants.as_of_us }}
        and stored_inputs.outcome in ('used', 'used_but_identical', 'unknown_experiment', 'unknown_variant', 'excluded_user')
    group by 1, 2, 3
),

compared as (
    select
        experiment_id,
        source_name,
        is_essential,
        day_number,
        rows_before,
        rows_now
    from {{ ref('twyman_rows_seen') }}

    union all

    select
        uncounted.experiment_id,
        uncounted.source_name,
        true,
        null,
        min(uncounted.rows_before),
        coalesce(sum(daily.row_count), 0)
    from uncounted
    left join {{ ref('twyman_daily_rows') }} as daily
        on uncounted.source_name = daily.source_name
        and coalesce(daily.day_number, 0) <= uncounted.until_day
    group by 1, 2
),

-- Erasing users takes a small share of the rows, give or take how active they happened to be.
totals as (
    select
        experiment_id,
        source_name,
        is_essential,
        min(case when rows_now < rows_before then day_number end) as first_day,
        max(case when rows_now < rows_before then day_number end) as last_day,
        sum(rows_before) as rows_before,
        sum(rows_now) as rows_now,
        sum(greatest(rows_before - rows_now, 0)) as rows_lost,
        max(rows_before - rows_now - 0.1 * rows_before - 3 * sqrt(rows_before)) > 0 as has_damaged_day
    from compared
    where rows_before > 0
    group by 1, 2, 3
)

select
    experiment_id,
    source_name,
    is_essential,
    first_day,
    last_day,
    cast(rows_before as bigint) as rows_before,
    cast(rows_lost as bigint) as rows_lost
from totals
where
    has_damaged_day
    or rows_lost > 0.02 * rows_before + 3 * sqrt(rows_before)
    or (is_essential and rows_now = 0 and rows_before > 3)
