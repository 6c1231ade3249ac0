{{ twyman.published('results') }}
