{%- set plan = twyman.plan() -%}
{%- set text, as_of_us = dbt.type_string(), plan.constants.as_of_us -%}
{%- set daily = ref('twyman_daily_rows') %}

with

spans as (
    {{ plan.literal_tables.experiment_spans }}
),

stored_counts as (
    {{ twyman.stored_rows('rows_seen', {
        'experiment_id': text, 'run_id': 'bigint', 'source_name': text,
        'day_number': 'bigint', 'row_count': 'bigint',
    }) }}
),

counts as (
    select
        spans.experiment_id,
        daily.source_name,
        daily.day_number,
        0 as rows_before,
        daily.row_count as rows_now
    from {{ daily }} as daily
    inner join spans on daily.source_name = spans.source_name
    where
        (daily.source_name <> 'assignments' and daily.day_number >= spans.first_day)
        or (daily.source_name <> 'assignments' and daily.day_number is null)
        or daily.experiment_id = spans.experiment_id

    union all

    select
        stored.experiment_id,
        stored_counts.source_name,
        stored_counts.day_number,
        stored_counts.row_count,
        0
    from stored_counts
    inner join {{ ref('twyman_stored_results') }} as stored
        on stored_counts.experiment_id = stored.experiment_id
        and stored_counts.run_id = stored.stored_in_run
    where
        not stored.accepts_loss
        -- Rows that an earlier `as_of` hides are not lost.
        and (
            stored.computed_us <= {{ as_of_us }}
            or coalesce(stored_counts.day_number, 0) < {{ twyman.whole(as_of_us, plan.constants.day_us) }}
        )
),

days as (
    select
        counts.experiment_id,
        counts.source_name,
        counts.day_number,
        coalesce(counts.day_number < spans.start_day, counts.source_name = 'identities') as is_early,
        coalesce(counts.day_number < spans.pre_period_day and counts.source_name <> 'assignments', false)
            as is_long_ago,
        sum(counts.rows_before) as rows_before,
        sum(counts.rows_now) as rows_now
    from counts
    inner join spans
        on counts.experiment_id = spans.experiment_id and counts.source_name = spans.source_name
    where
        counts.day_number is null
        or counts.day_number between spans.first_day and spans.last_day
        or (counts.source_name = 'assignments' and counts.day_number < spans.first_day)
    group by 1, 2, 3, 4, 5
),

-- Rows from before the start only sharpen an estimate, unless they are the roster itself.
weighed as (
    select
        *,
        not is_early or (
            source_name = 'assignments'
            and sum(case when is_early then rows_before else -rows_before end) over (
                partition by experiment_id, source_name
            ) > 0
        ) as is_essential
    from days
),

-- One of its own days has grown by more than stragglers.
late_arrivals as (
    select distinct days.experiment_id
    from days
    inner join ({{ plan.literal_tables.experiments }}) as experiments
        on days.experiment_id = experiments.experiment_id
    where
        not is_early
        and (day_number + 1) * {{ plan.constants.day_us }} <= experiments.complete_us
        and rows_now - rows_before > 0.1 * rows_now + 3 * sqrt(rows_now)
),

-- Many sources drop a day of the long history every night. That matters only to a final result,
-- which must not move for it, and even then late rows matter more.
expected as (
    select
        weighed.experiment_id,
        source_name,
        day_number,
        is_essential,
        is_final,
        rows_now,
        case
            when not is_long_ago or (is_final and late_arrivals.experiment_id is null) then rows_before
            else 0
        end as rows_before
    from weighed
    left join {{ ref('twyman_stored_results') }} as stored on weighed.experiment_id = stored.experiment_id
    left join late_arrivals on weighed.experiment_id = late_arrivals.experiment_id
)

select
    experiment_id,
    source_name,
    day_number,
    is_essential,
    cast(rows_before as bigint) as rows_before,
    cast(rows_now as bigint) as rows_now,
    -- The next run compares with the most ever seen, so that small losses add up.
    cast(
        case when is_essential or is_final then greatest(rows_before, rows_now) else rows_now end
        as bigint
    ) as rows_to_expect
from expected
