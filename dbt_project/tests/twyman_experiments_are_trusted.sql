{{ config(severity='warn', tags=['twyman_analysis']) }}

-- A warning, because one broken experiment must not hold back the others' results.
select
    checks.experiment_id,
    checks.check_name,
    checks.message
from {{ ref('experiment_checks') }} as checks
inner join {{ ref('experiment_overview') }} as overview
    on checks.experiment_id = overview.experiment_id
where checks.status = 'alert' and not overview.is_trusted
