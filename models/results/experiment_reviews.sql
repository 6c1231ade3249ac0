{{ config(materialized='table') }}

-- Kept out of the history, so that erasing a user erases what they wrote.
select
    experiment_id,
    kind,
    week,
    review_key,
    field,
    text
from {{ ref('twyman_masked_samples') }}
