"""The values that the search may try. A value that few users share never leaves the warehouse."""

import re
from collections import defaultdict
from typing import NamedTuple

from twyman.checks.causes.people import People
from twyman.warehouse.dialect import Dialect

LEAST_USERS = 50
_MOST_VALUES = 50
_SAMPLED_USERS = 200_000
_LONGEST_QUOTE = 40
_PERSONAL_COLUMN = re.compile(
    r"\b(e ?mail|mail|phone|address|ip|token|password|(uu|gu|user)?id)\b(?! (domain|country))"
    r"|^name$|\b(first|last|full|sur|given|family|user|display|customer|account|company) ?name\b"
)
_PERSONAL_VALUE = re.compile(r"@|\d{7}|\d+(\.\d+){3}$|[0-9a-f-]{16}")


class Attribute(NamedTuple):
    label: str
    column: str
    values: list[str | None]
    is_withheld: bool  # it may say who people are, so its values are tried but not quoted

    def code(self, dialect: Dialect) -> str:
        """SQL for the position of a row's value, or null."""
        tests = ("is null" if v is None else f"= {dialect.text(v)}" for v in self.values)
        branches = (f"when {self.column} {test} then {code}" for code, test in enumerate(tests))
        return f"case {' '.join(branches)} end"


def each_in_turn(columns: list[str], dialect: Dialect) -> tuple[str, str]:
    """A table to cross rows with, and then the value of the column that it `turn`s to."""
    turns = dialect.values({"turn": "int"}, [[turn] for turn in range(len(columns))])
    branches = " ".join(f"when {turn} then {column}" for turn, column in enumerate(columns))
    return f"({turns}) as turns", f"case turn {branches} end"


def common_values(people: People, rows: str, users: int) -> dict[str, Attribute]:
    """From a row for each user, with attributes. Those on which all agree are left out."""
    if not people.labels:
        return {}
    columns = [f"attribute_{number}" for number in range(len(people.labels))]
    turns, value = each_in_turn(columns, people.dialect)
    is_sampled = f"random() < {_SAMPLED_USERS / users:.9f}" if users > _SAMPLED_USERS else "true"
    found = people.read(f"""
        select * from (
            select *, cast(sum(users) over (partition by turn) as bigint) as all_users,
                row_number() over (partition by turn order by users desc, md5(held)) as place
            from (
                select turn, {value} as held, count(*) as users
                from (select * from ({rows}) as t where {is_sampled}) as sampled cross join {turns}
                group by 1, 2
            ) as counted
        ) as ranked
        where users >= {LEAST_USERS} and place <= {_MOST_VALUES} and users < all_users
        order by turn, place
    """)
    by_turn = defaultdict(list)
    for row in found.to_pylist():
        by_turn[row["turn"]].append(row)
    attributes = {}
    for turn, own in by_turn.items():
        label, values = people.labels[turn], [row["held"] for row in own]
        in_tail = own[0]["all_users"] - sum(row["users"] for row in own)
        is_scattered = in_tail > sum(row["users"] for row in own if row["held"] is not None)
        is_withheld = is_scattered or _is_personal(label, values)
        attributes[label] = Attribute(label, columns[turn], values, is_withheld)
    return attributes


def _is_personal(label: str, values: list[str | None]) -> bool:
    name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", label).lower()
    is_version = bool(re.search(r"version|build|release", name))  # which looks like an address
    return bool(_PERSONAL_COLUMN.search(name)) or any(
        len(value) > _LONGEST_QUOTE or (not is_version and _PERSONAL_VALUE.search(value))
        for value in values
        if value
    )
