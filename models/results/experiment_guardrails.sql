{{ twyman.published('guardrails') }}
