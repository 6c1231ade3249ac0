{{ twyman.published('inputs') }}
