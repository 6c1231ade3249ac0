{{ twyman.published('programme') }}
