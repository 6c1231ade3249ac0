metrics:
  searches:
    type: sum
    of: sessions
    value: queries
    label: Searches per user
