select {{ model.columns | join(', ') }}
from {{ ref('twyman_history') }}
where table_name = 'runs'
