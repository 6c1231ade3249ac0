{{ config(materialized='view') }}
{%- set plan = twyman.plan() -%}
{%- set fingerprints = ref('twyman_fingerprints') -%}
{%- set day_us = plan.constants.day_us %}

with

experiments as (
    {{ plan.literal_tables.experiments }}
),

related as (
    select
        ours.experiment_id,
        analyses.analysis_key,
        theirs.label,
        ours.experiment_id = theirs.experiment_id as is_own
    from experiments as ours
    inner join experiments as theirs
        on ours.starts_us < theirs.ends_us and ours.ends_us > theirs.starts_us
    inner join ({{ plan.literal_tables.analyses }}) as analyses
        on theirs.experiment_id = analyses.experiment_id and analyses.experiment_key is not null
    where ours.is_final
),

inputs as (
    {{ plan.literal_tables.experiment_inputs }}
),

-- The days that an experiment reads: from its earliest pre-period until its last window closes.
spans as (
    select
        experiments.experiment_id,
        min(fingerprints.first_day) - 1 - {{ twyman.whole(plan.constants.pre_period_us, day_us) }}
            as first_day,
        {{ twyman.whole('min(experiments.settles_us) - 1', day_us) }} as last_day,
        {{ twyman.whole('min(experiments.ends_us)', day_us) }} - 2 < (
            select max(volume.first_day) from {{ fingerprints }} as volume
            where volume.kind = 'volume'
        ) as is_fresh
    from experiments
    inner join related on experiments.experiment_id = related.experiment_id and related.is_own
    left join {{ fingerprints }} as fingerprints
        on fingerprints.kind = 'enrolments' and related.analysis_key = fingerprints.owner_key
    group by 1
),

-- The interaction check reads the users of overlapping experiments too.
wanted as (
    select
        experiment_id,
        'enrolments' as kind,
        analysis_key as owner_key,
        '' as column_name,
        label
    from related

    union all

    select
        experiment_id,
        'measure',
        table_key,
        column_name,
        label
    from inputs

    union all

    select
        inputs.experiment_id,
        'attribute',
        related.analysis_key,
        inputs.column_name,
        inputs.label
    from inputs
    inner join related on inputs.experiment_id = related.experiment_id and related.is_own
    where inputs.table_key = 0

    union all

    select
        experiment_id,
        'volume',
        0,
        '',
        ''
    from spans
)

select
    spans.experiment_id,
    {{ twyman.text(
        twyman.fingerprint(['wanted.label', 'fingerprints.last_day', 'fingerprints.fingerprint'])
    ) }} || case when spans.is_fresh then '' else ' stale' end as data_signature
from spans
inner join wanted on spans.experiment_id = wanted.experiment_id
inner join {{ fingerprints }} as fingerprints
    on wanted.kind = fingerprints.kind
    and wanted.owner_key = fingerprints.owner_key
    and wanted.column_name = fingerprints.column_name
where
    fingerprints.fingerprint is not null
    and fingerprints.last_day <= spans.last_day
    and (fingerprints.first_day >= spans.first_day or wanted.kind in ('enrolments', 'attribute'))
group by spans.experiment_id, spans.is_fresh
