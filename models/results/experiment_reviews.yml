models:
  - name: experiment_reviews
    description: One row per sampled row and listed column, masked and blind to the variant.
    config:
      contract: {enforced: true}
    columns:
      - name: experiment_id
        data_type: string
        description: The experiment's name in the definitions.
      - name: kind
        data_type: string
        description: weekly, or shadow for a disagreement between versions.
      - name: week
        data_type: bigint
        description: Counted from the experiment's start, from 1; null in shadow.
      - name: review_key
        data_type: string
        description: Opaque and stable. Grades come back with it.
      - name: field
        data_type: string
        description: The listed column.
      - name: text
        data_type: string
        description: Its value, with names, ids, e-mail addresses and phone numbers masked.
