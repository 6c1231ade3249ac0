"""The rows of `experiment_programme`: every finished experiment, with lifts that add up."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from twyman.analysis.overview import OverviewRow
from twyman.analysis.results import ResultRow
from twyman.definitions.defaults import LEAST_EXPERIMENTS
from twyman.stats.shrinkage import shrink


@dataclass
class ProgrammeRow:
    table: ClassVar[str] = "programme"

    experiment_id: str
    variant: str
    decision: str
    is_trusted: bool
    started_at: datetime | None
    elapsed_days: float | None
    metric: str | None = None
    better: str | None = None
    lift: float | None = None
    shrunk_lift: float | None = None
    prior_experiments: int | None = None


class Finished(NamedTuple):
    """A deciding, overall result of a finished experiment; a row of `twyman_stored_lifts`."""

    experiment_id: str
    variant: str
    metric: str
    role: str
    better: str
    is_trusted: bool
    control_value: float | None
    lift: float | None
    std_error: float | None
    started_at: datetime | None
    elapsed_days: float | None

    @property
    def lift_error(self) -> float | None:
        """None if the lift can teach nothing."""
        if not (self.is_trusted and self.lift is not None and self.control_value):
            return None
        error = (self.std_error or 0) / abs(self.control_value)
        return error if 0 < error < math.inf else None


def finished_results(computed: Sequence[Any], stored: Iterable[dict[str, Any]]) -> list[Finished]:
    """From this run's rows of any table, and from the results that stand."""
    ended = {r.experiment_id: r for r in computed if isinstance(r, OverviewRow) and r.is_complete}
    fresh = [
        vars(ended[row.experiment_id]) | vars(row)
        for row in computed
        if isinstance(row, ResultRow) and row.is_deciding and row.segment == "all"
        if row.experiment_id in ended
    ]
    return [Finished(*(row[name] for name in Finished._fields)) for row in (*fresh, *stored)]


def programme_rows(
    results: Sequence[Finished], decisions: Mapping[tuple[str, str], str]
) -> Iterator[ProgrammeRow]:
    """Each metric has its own prior, from every experiment that measured it."""
    usable: dict[str, list[Finished]] = defaultdict(list)
    shown: dict[tuple[str, str], Finished] = {}
    for result in sorted(results, key=lambda r: (r.experiment_id, r.variant, r.role != "primary")):
        if decisions.get((result.experiment_id, result.variant)) in (None, "keep_running"):
            continue  # it is no longer defined, or its canary has finished and its A/B stage not
        shown.setdefault((result.experiment_id, result.variant), result)
        if result.lift_error:
            usable[result.metric].append(result)
    primaries = {result.metric for result in shown.values() if result.role == "primary"}
    counts = {name: len({r.experiment_id for r in usable[name]}) for name in primaries}
    shrunk: dict[Finished, float] = {}
    for own in (usable[name] for name in primaries if counts[name] >= LEAST_EXPERIMENTS):
        means = shrink([r.lift or 0.0 for r in own], [r.lift_error or 0.0 for r in own])
        shrunk |= zip(own, means.tolist(), strict=True)
    for key, result in shown.items():
        when = result.started_at, result.elapsed_days
        row = ProgrammeRow(*key, decisions[key], decisions[key] != "untrustworthy", *when)
        if result.role == "primary":
            row.metric, row.better, row.lift = result.metric, result.better, result.lift
            row.is_trusted, row.shrunk_lift = result.is_trusted, shrunk.get(result)
            row.prior_experiments = counts[result.metric]
        yield row
