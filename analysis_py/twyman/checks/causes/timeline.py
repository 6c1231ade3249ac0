"""An analysis's time so far, in the days that the search tries."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from twyman.analysis.evidence import Evidence

_MOST_DAYS = 120  # past this, neighbours are taken together


class Timeline:
    """Rows are counted by period. One starts with each day, and at each of `changes_us`."""

    def __init__(self, evidence: Evidence, changes_us: Sequence[int] = ()) -> None:
        analysis, calendar = evidence.analysis, evidence.plan.calendar
        self.until_us = min(evidence.plan.as_of_us, analysis.ends_us)
        span = calendar.span(analysis.starts_us, self.until_us) if analysis.is_timed else range(1)
        self.days = span[:: ceil(len(span) / _MOST_DAYS)]
        midnights = [calendar.start_of(day) for day in self.days[1:]]
        self.starts_us = sorted({analysis.starts_us, *midnights, *changes_us})
        self._days_of_periods = np.searchsorted(midnights, self.starts_us, side="right")

    def period_of(self, time: str, literal: Callable[[int], str] = str) -> str:
        """SQL that halves the periods, so that a row meets few comparisons."""

        def among(periods: range) -> str:
            if len(periods) == 1:
                return str(periods[0])
            half = len(periods) // 2
            is_early = f"{time} < {literal(self.starts_us[periods[half]])}"
            early, late = among(periods[:half]), among(periods[half:])
            return f"case when {is_early} then {early} else {late} end"

        return among(range(len(self.starts_us)))

    def by_day(self, counts: np.ndarray) -> np.ndarray:
        """Of counts that end in the axes (period, variant, 2)."""
        firsts = np.searchsorted(self._days_of_periods, range(len(self.days)))
        return np.add.reduceat(counts, firsts, axis=-3)
