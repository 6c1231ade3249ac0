{{ twyman.published('days_since_exposure') }}
