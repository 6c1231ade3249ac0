{{ twyman.published('overview') }}
