{{ twyman.published('quantiles') }}
