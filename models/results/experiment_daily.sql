{{ twyman.published('daily') }}
