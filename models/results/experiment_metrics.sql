{{ twyman.published('metrics') }}
