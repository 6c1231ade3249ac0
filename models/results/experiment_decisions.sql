{{ twyman.published('decisions') }}
