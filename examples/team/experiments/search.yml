experiments:
  search_suggestions:
    description: Suggests queries while the user types.
    owner: search-team
    tags: [search]
    start: 2026-03-02
    days: 28
    control: control
    variants: {control: 50, treatment: 50}
    primary: searches
    mde: 10%
    metrics: [conversion, click_through_rate]
