"""Each check with a fault that it should find, and the two studies of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from testbed.alerts.aggregating import look_at
from testbed.alerts.world import DAYS, PRIMARY, Fault, simulate
from twyman.checks.battery import run_checks
from twyman.checks.rows import CheckRow

BATCH = 25  # experiments that share each run of a suite, and are held in memory together


class Detector(NamedTuple):
    check_name: str
    size: str
    fault: Fault
    status: str = "alert"
    metric: str | None = None


DETECTORS = (
    Detector("sample_ratio", "12% of treatment users lost", Fault(kept_users=0.88)),
    Detector("sample_ratio", "50% of them lost on one day", Fault(kept_on_one_day=0.5)),
    Detector("multiple_variants", "2% of users", Fault(in_two_variants=0.02)),
    Detector("telemetry_loss", "1.5% lost against 1%", Fault(lost_events=0.015)),
    Detector("pre_period_bias", "30% higher all along", Fault(primary_before_too=1.3)),
    Detector("denominator_shift", "15% more rows", Fault(pages=1.15)),
    Detector("aggregation_divergence", "+75% for the top tenth", Fault(heavy_users_clicks=1.75)),
    Detector("segment_shift", "25% of a segment moves", Fault(relabelled=0.25)),
    Detector("heterogeneity", "+40% in one of two segments", Fault(primary_in_one_segment=1.4)),
    Detector("novelty", "+25% for two days", Fault(primary_on_first_days=1.25)),
    Detector("interaction", "+35% in one other arm", Fault(primary_with_neighbour=1.35)),
    Detector("outliers", "8 bots", Fault(bots=8), "note", PRIMARY),
    Detector("funnel", "30% more abandoned carts", Fault(carts=1.3), "note"),
    Detector("too_good_to_be_true", "+25%", Fault(primary=1.25), "note", PRIMARY),
)


def experiments(
    fault: Fault, count: int, days: Sequence[int], seed: int, with_notes: bool = False
) -> Iterator[list[list[CheckRow]]]:
    """For each simulated experiment, its checks on each of those days."""
    rng = np.random.default_rng(seed)
    for first in range(0, count, BATCH):
        keys = range(1, min(BATCH, count - first) + 1)
        looks = [look_at(simulate(rng, fault), days, key) for key in keys]
        by_day = [run_checks(day, with_notes=with_notes) for day in zip(*looks, strict=True)]
        del looks  # or the next batch would be built beside them
        yield from ([checks[key] for checks in by_day] for key in keys)


def power(detector: Detector, count: int, seed: int) -> float:
    wanted = detector.check_name, detector.status
    runs = experiments(detector.fault, count, [DAYS], seed, detector.status == "note")
    found = sum(
        any(
            (c.check_name, c.status) == wanted and detector.metric in (None, c.metric) for c in last
        )
        for (last,) in runs
    )
    return found / count


def false_alerts(count: int, seed: int) -> tuple[Counter[str], Counter[str]]:
    """How many healthy experiments raise each alert: on the last day, and on any."""
    once: Counter[str] = Counter()
    daily: Counter[str] = Counter()
    for looks in experiments(Fault(), count, range(1, DAYS + 1), seed):
        raised = [{c.check_name for c in checks if c.status == "alert"} for checks in looks]
        for tally, names in ((once, raised[-1]), (daily, set().union(*raised))):
            tally.update([*names, "any"] if names else [])
    return once, daily
