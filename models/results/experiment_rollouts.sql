{{ twyman.published('rollouts') }}
