"""How a metric's scores at daily looks are really correlated, from a whole log of users' rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from testbed.folding import plan_of
from twyman.plan.stopping import pace_of
from twyman.stats.spending import Look, Rule, turnover

DAYS = np.arange(7, 29)
_VALUES = {"of": "sales", "value": "value"}
METRICS = {
    "total": _VALUES | {"type": "sum"},
    "pooled": _VALUES | {"type": "average", "decide_on": "single"},
    "row_median": _VALUES | {"type": "quantile", "p": 0.5},
    "user_mean": _VALUES | {"type": "average"},
    "most": _VALUES | {"type": "max"},
    "latest": _VALUES | {"type": "last"},
    "median_total": {"type": "quantile", "of": "total", "p": 0.5},
    "median_mean": {"type": "quantile", "of": "user_mean", "p": 0.5},
}
EVER = "any_total"  # the share of users who have any row


class Log(NamedTuple):
    entered: np.ndarray  # each user's day
    rows: pd.DataFrame  # `user`, `day` and `value`, in the order of time


def simulated_log(haste: float, likeness: float, users: int = 20_000) -> Log:
    """With more `haste` users enter sooner, and with more `likeness` their rates differ less."""
    rng = np.random.default_rng(0)
    entered, rates = 28 * rng.random(users) ** haste, rng.gamma(likeness, 0.5 / likeness, users)
    owners = np.arange(users).repeat(rng.poisson(rates * (28 - entered)))
    rows = pd.DataFrame({"user": owners, "day": rng.uniform(entered[owners], 28)})
    return Log(entered, rows.assign(value=rng.lognormal(3, 1, len(rows))).sort_values("day"))


def paces() -> dict[str, int]:
    row = {"user_id": 1, "variant": "a", "occurred_at": pd.Timestamp(0), "value": 1.0}
    test = {"start": "1970-01-01", "days": 28, "control": "a", "variants": ["a", "b"]}
    document = {"metrics": METRICS, "experiments": {"test": test | {"metrics": list(METRICS)}}}
    plan = plan_of(document, {"assignments": row, "sales": row}, 0)
    return {name: pace_of(plan.metrics[name]) for name in METRICS}


class Scores(NamedTuple):
    informations: np.ndarray
    noise: np.ndarray  # by run and look
    turnovers: np.ndarray

    @classmethod
    def of(cls, log: Log, metric: str, runs: int = 100_000) -> "Scores":
        levels, pulls = map(np.array, zip(*(_pulls(log, metric, day) for day in DAYS), strict=True))
        errors = np.linalg.norm(pulls, axis=1)
        units, rng = pulls / errors[:, None], np.random.default_rng(1)
        noise = rng.multivariate_normal(np.zeros(len(DAYS)), units @ units.T, runs)
        steps = [_turnover(log, day) if metric == EVER else 1.0 for day in DAYS]
        return cls((levels / errors) ** 2, noise, np.cumprod(steps))

    def false_wins(self, pace: float) -> float:
        """Without an `mde`, so nothing is futile and the limit is 2.5%."""
        return self._wins(Rule(0.025, 0.2, None, 7, 28, pace), 0.0)

    def power(self, pace: float) -> float:
        """At the `mde` for which 28 days are the longest run."""
        rule = Rule(0.025, 0.2, None, 7, 28, pace)
        mde = rule.drift / np.sqrt(self.informations[-1])
        return self._wins(rule._replace(mde=mde), mde)

    def _wins(self, rule: Rule, effect: float) -> float:
        looks = map(Look, DAYS, self.informations, np.ones(len(DAYS)), self.turnovers)
        *_, low, high = np.array(list(rule.gates(looks))).T
        scores = self.noise + effect * np.sqrt(self.informations)
        is_alive = np.logical_and.accumulate(scores >= low, axis=1)
        return (is_alive & (scores >= high)).any(axis=1).mean()


def _turnover(log: Log, day: int) -> float:
    is_waiting = ~np.isin(np.arange(len(log.entered)), log.rows.user[log.rows.day < day])
    return turnover(*(is_waiting[log.entered < by].mean() for by in (day, day - 1)))


def _pulls(log: Log, metric: str, day: int) -> tuple[float, np.ndarray]:
    """The estimate, and each user's pull on it. For a median, on the share of values under it."""
    rows, users = log.rows[log.rows.day < day], range(len(log.entered))
    if metric == "row_median":
        rows = rows.assign(value=rows.value <= rows.value.median())
    how = {"user_mean": "mean", "median_mean": "mean", "most": "max", "latest": "last"}
    found = rows.groupby("user").value.agg([how.get(metric, "sum"), "size"])
    values, counts = found.reindex(users, fill_value=0).to_numpy(float).T
    weights = (
        counts > 0 if metric in how else counts if "total" not in metric else log.entered < day
    )
    if metric == EVER:
        values = counts.clip(max=1)
    if metric.startswith("median"):
        values = weights * (values <= np.median(values[weights]))
    level = values.sum() / weights.sum()
    return level, (values - level * weights) / weights.sum()
