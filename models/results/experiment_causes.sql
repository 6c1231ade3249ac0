{{ twyman.published('causes') }}
