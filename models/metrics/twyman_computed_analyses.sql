{{ config(materialized='view') }}

select * from {{ ref('twyman_analyses') }} as analyses
where
    analyses.experiment_key is null
    or analyses.experiment_id in (
        select reuse.experiment_id from {{ ref('twyman_reuse') }} as reuse
        where reuse.computed_in_run is null
    )
