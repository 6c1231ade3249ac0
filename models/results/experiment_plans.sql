{{ twyman.published('plans') }}
