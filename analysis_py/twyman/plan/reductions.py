"""How a user's rows become one number. A measure's name ends in it, unless it is the sum."""

# `distinct` counts a measure's values. `wait` is in hours: from exposure to the first row, or in
# the pre-period, from the last row to assignment.
REDUCTIONS = ("max", "min", "first", "last", "distinct", "wait")


def reduction_of(measure: str) -> str:
    role = measure.rpartition("__")[2]
    return role if role in REDUCTIONS else "sum"
