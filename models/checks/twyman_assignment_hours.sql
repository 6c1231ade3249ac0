select
    analyses.analysis_key,
    assignments._variant_key as variant_key,
    {{ twyman.whole('assignments._assigned_us - analyses.starts_us', 3600000000) }} as hour_number,
    count(*) as row_count
from {{ ref('twyman_stg_assignments') }} as assignments
inner join {{ ref('twyman_computed_analyses') }} as analyses
    on assignments._experiment_key = analyses.experiment_key
where
    assignments._reason is null
    and assignments._assigned_us >= analyses.starts_us
    and assignments._assigned_us < analyses.ends_us
group by 1, 2, 3
