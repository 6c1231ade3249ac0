"""A cause in words, and by day for its chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from twyman.checks.causes.counting import Counter
from twyman.checks.causes.rows import CauseRow, Explanation
from twyman.checks.rows import CheckRow
from twyman.checks.wording import counted, day_name, listed
from twyman.stats.causes import Cause, Condition


@dataclass
class Teller:
    check: CheckRow
    counter: Counter
    cause: Cause
    noun: str = "users"

    @property
    def is_confined(self) -> bool:
        return bool(self.cause.conditions or self.cause.days)

    @property
    def span(self) -> slice:
        days = self.cause.days
        return slice(days.first, days.last + 1) if days else slice(0, len(self.counter.days))

    @property
    def inside(self) -> np.ndarray:
        """The counts of the users and days that are named."""
        return self.cause.counts[self.span].sum(axis=0)

    @property
    def who(self) -> str:
        conditions = " and ".join(map(self._whose, self.cause.conditions))
        return f"{self.noun} {conditions}".rstrip()

    def found(
        self, fault: str, elsewhere: str, by_day: list[CauseRow], otherwise: str = ""
    ) -> Explanation:
        """`otherwise` is what the counts fit as well, if treatment can change the attributes."""
        rest = f"; elsewhere {elsewhere}" if self.is_confined else ""
        # Some days that are worse than others may be no more than a ramp.
        leads = bool(self.cause.conditions) or not self.cause.has_remainder
        opening = "Likely cause" if leads else "At its worst"
        if otherwise:
            names = " or ".join(name for name, _ in self.cause.conditions)
            opening += f", if treatment cannot change {names}"
        sentences = [f"{opening}: {self._when}{fault}{rest}."]
        sentences += [f"If it can, the counts fit as well that {otherwise}."] * bool(otherwise)
        if rivals := [self._whose(rival) for rival in self.cause.rivals[:2]]:
            sentences.append(f"Those {' or '.join(rivals)} fit about as well.")
        if len(self.counter.days) > 1 and not self.cause.days:
            sentences.append("No day stands out.")
        return Explanation(" ".join(sentences), leads, by_day)

    def not_found(self, by_day: list[CauseRow], also: Sequence[str] = ()) -> Explanation:
        tried = ["the days"] * (len(self.counter.days) > 1) + [*also]
        if labels := list(self.counter.attributes):
            tried.append(f"{counted(len(labels), 'attribute')} ({listed(labels)})")
        none = f"No cause stands out among {listed(tried)}."
        nothing = "No cause stands out: there are no days or common attributes to compare."
        return Explanation(none if tried else nothing, False, by_day)

    def by_day(
        self, measure: str, own: np.ndarray, expected: np.ndarray, rest: np.ndarray
    ) -> list[CauseRow]:
        """The shares of each day: among the users who are named, as expected, and among others."""
        days, check = self.counter.days, self.check
        who = self.who if self.cause.conditions else f"all {self.noun}"
        subject = check.experiment_id, check.check_name, check.variant, measure, who
        affected = days[self.span] if self.cause.days else ()
        return [
            CauseRow(
                *subject, date.fromisoformat(day_name(day)), day in affected, *map(float, shares)
            )
            for day, *shares in zip(days, own, expected, rest, strict=True)
            if len(days) > 1
        ]

    @property
    def _when(self) -> str:
        if not (found := self.cause.days):
            return ""
        days = self.counter.days
        first, last = day_name(days[found.first]), day_name(days[found.last] + days.step - 1)
        if found.last == len(days) - 1:
            when = f"from {first}"
        elif first == last:
            when = f"on {first}"
        else:
            when = f"until {last}" if found.first == 0 else f"from {first} to {last}"
        slack = (found.slack + 1) * days.step - 1
        return f"{when} (give or take {counted(slack, 'day')}), " if slack else f"{when}, "

    def _whose(self, condition: Condition) -> str:
        attribute = self.counter.attributes[condition.attribute]
        values = [attribute.values[code] for code in condition.values]
        if attribute.is_withheld and any(values):
            some = "one particular value" if len(values) == 1 else f"any of {len(values)} values"
            return f"with {some} of {attribute.label}"
        said = ["missing" if value is None else f'"{value}"' for value in values]
        return f"whose {attribute.label} is {' or '.join(said)}"


def shares(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """Not a number where there is nothing to share."""
    return parts / np.where(wholes > 0, wholes, np.nan)


def roughly(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"
