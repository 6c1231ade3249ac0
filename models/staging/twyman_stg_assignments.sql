{%- set plan = twyman.plan() -%}
{%- set has = plan.assignments.columns or {} -%}
{%- set dimensions = plan.dimensions or {'joins': {}} -%}
{%- set identified = 'select *, anonymous_id as _user_id from (' ~ plan.assignments.sql ~ ') as t'
    if plan.constants.by_device else twyman.identified(plan.assignments.sql, plan) -%}
{%- do ref('twyman_stg_facts') -%}

with

numbered as (
    select
        *,
        -- Without times, the order of the rows is all that says which came first.
        {{ '0' if 'assigned_at' in has and 'user_id' in has else twyman.row_position() }} as _row,
        {{ 'experiment_id' if 'experiment_id' in has else plan.constants.only_experiment }}
            as _experiment_id
    from ({{ identified }}) as identified
),

assignments as (
    {{ twyman.with_attributes('select * from numbered', dimensions.joins.assignments, '_user_id') }}
),

variants as (
    {{ plan.literal_tables.variants }}
),

excluded as (
    {{ twyman.excluded_users('select distinct _user_id as user_id from (' ~ identified ~ ') as t', plan) }}
),

matched as (
    select
        {{ '_user_id' if 'user_id' in has or 'anonymous_id' in has else twyman.text('_row') }}
            as user_id,
        {{ twyman.listed(plan.assignments.carried, 'assignments.') }}
        assignments.anonymous_id as _device_id,
        assignments.variant,
        assignments.assigned_at,
        assignments._experiment_id,
        assignments._row,
        assignments._problem,
        assignments._problem_detail,
        assignments._unreadable,
        excluded._excluded_id is not null as _is_excluded,
        experiments.experiment_key as _experiment_key,
        variants.variant_key as _variant_key,
        coalesce({{ twyman.to_micros('assignments.assigned_at') }}, experiments.starts_us)
            as _assigned_us
    from assignments
    left join excluded on assignments._user_id = excluded._excluded_id
    left join variants as experiments
        on assignments._experiment_id = experiments.experiment_id and experiments.variant_key = 0
    left join variants
        on assignments._experiment_id = variants.experiment_id
        and assignments.variant = variants.variant
)

select
    user_id,
    {{ twyman.listed(plan.assignments.carried) }}
    _experiment_id as experiment_id,
    variant,
    _device_id,
    _row,
    _experiment_key,
    _variant_key,
    _assigned_us,
    _problem_detail,
    _unreadable,
    case
        when _assigned_us >= {{ plan.constants.as_of_us }} then 'after_as_of'
        when _problem is not null then _problem
        when user_id is null then 'unattributed'
        when _experiment_key is null then 'unknown_experiment'
        when _variant_key is not null then case when _is_excluded then 'excluded_user' end
        when variant is null or variant = 'NA' then 'unassigned'
        else 'unknown_variant'
    end as _reason
from matched
