select {{ model.columns | join(', ') }}
from {{ ref('twyman_history').render() }}
where table_name = 'runs'
