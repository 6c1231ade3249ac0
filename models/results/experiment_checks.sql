{{ twyman.published('checks') }}
