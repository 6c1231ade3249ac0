"""Places intervals on the axis that the rows of a table share."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from twyman.report.readings import Reading

_ROUND_STEPS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


class Axis(NamedTuple):
    """Runs from -limit to +limit, so that no change is always in the middle."""

    limit: float

    def place(self, value: float) -> float:
        """In percent of the axis's width."""
        return round(50 + 50 * max(-1.0, min(1.0, value / self.limit)), 1)

    def bar(self, reading: Reading) -> tuple[float, float, float, str]:
        """The low end, the estimate, the high end, and the sides that run off the axis."""
        low = -math.inf if reading.low is None else reading.low
        high = math.inf if reading.high is None else reading.high
        cut = " cut-low" * (low < -self.limit) + " cut-high" * (high > self.limit)
        return self.place(low), self.place(reading.point or 0), self.place(high), cut


def axis_for(readings: Iterable[Reading], at_least: float = 0) -> Axis:
    """A few very wide intervals run off the axis, so that they do not flatten the rest."""
    reaches = sorted(
        max(abs(reading.point), abs(reading.low or 0), abs(reading.high or 0))
        for reading in readings
        if reading.point is not None
    )
    usual = min(reaches[-1], 4 * reaches[len(reaches) // 2] or math.inf) if reaches else 0
    reach = max(usual, at_least) or 0.1
    unit = 10 ** math.floor(math.log10(reach))
    return Axis(unit * next((step for step in _ROUND_STEPS if step * unit >= reach), 10))
