metrics:
  conversion:
    type: proportion
    of: observations
    where: is_purchase
    label: Conversion
  spend:
    type: sum
    of: observations
    where: is_purchase
    value: value
    cap: p99
    label: Spend per user
    unit: $
