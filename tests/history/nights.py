"""Ten nights in one warehouse. Each experiment has a source of its own, and a fate of its own."""

import numpy as np
import pandas as pd

from tests.harness import experiment

START, DAY = pd.Timestamp("2026-03-02"), pd.Timedelta(days=1)
NIGHTS = [START + days * DAY for days in (15, 17, 19, 22, 25, 29, 32, 37, 44, 54)]
ACCEPTED, SEALED, EDITED, RESUMED, REFRESHED, DELETED = (
    3,
    5,
    6,
    7,
    8,
    9,
)  # by the number of the night
KEPT_DAYS, USERS = 30, 2000
FATES = [
    *("late", "erased", "halved", "unassigned", "filtered", "creeping", "stale"),
    *("running", "edited", "shared", "stopped_early", "redefined", "lengthened"),
]


def _roster(name):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "experiment_id": name,
            "user_id": [f"{name}-{number}" for number in range(USERS)],
            "variant": np.resize(["control", "treatment"], USERS),
            "assigned_at": START + rng.uniform(0, 13.9, USERS) * DAY,
        }
    )


def _spending(roster, z_score):
    """A row for each user, at which the variants differ by exactly that many standard errors."""
    days = (roster.assigned_at - START) / DAY

    def standardised(arm):
        """Without a trend, for which the time that users had left would adjust."""
        arm = arm - np.polyval(np.polyfit(days[arm.index], arm, 1), days[arm.index])
        return 10 + arm / arm.std()

    noise = pd.Series(np.random.default_rng(2).normal(size=USERS))
    spend = noise.groupby(roster.variant).transform(standardised)
    spend += (roster.variant == "treatment") * z_score * np.sqrt(4 / USERS)
    at = roster.assigned_at + pd.Timedelta(minutes=1)
    return pd.DataFrame({"user_id": roster.user_id, "occurred_at": at, "value": spend})


def _passers_by(night):
    """Rows of other users, which show how far a source reaches. The loads stall for a time."""
    until = NIGHTS[-1] if night >= RESUMED else START + 17.9 * DAY
    at = pd.date_range(START - 14 * DAY, until, freq="3h")
    return pd.DataFrame(
        {"user_id": [f"p{n}" for n in range(len(at))], "occurred_at": at, "value": 1.0}
    )


def shop(night):
    """Its users also bought before the start. Only the last 30 days are kept."""
    roster, since = _roster("shop"), NIGHTS[night] - KEPT_DAYS * DAY
    during = _spending(roster, 4)
    before = during.assign(
        occurred_at=during.occurred_at - 14 * DAY, value=during.value.round() % 3
    )
    events = pd.concat([before, during, _passers_by(night)]).assign(event_name="purchase")
    return roster[roster.assigned_at >= since], events[events.occurred_at >= since]


def _fated(name, night):
    roster = _roster(name)
    rows = _spending(roster, 2.2 if name in ("stopped_early", "redefined") else 6)
    match name:
        case "late":
            again = [rows[:20].assign(value=9.5)] * (night >= 2) + [rows[20:40].assign(value=1)] * (
                night >= EDITED
            )
            rows = pd.concat([rows, *again])
        case "erased" if night >= 1:
            roster, rows = roster[5:], rows[5:]
        case "halved" if night == 1:
            rows = rows[: USERS // 2]
        case "unassigned" if night >= 1:
            roster = roster[:0]
        case "filtered" if night >= 1:
            roster, rows = roster[: USERS // 2], rows[: USERS // 2]
        case "creeping":
            roster, rows = roster[64 * night :], rows[64 * night :]
        case "running" if night == 1:
            rows = rows[rows.occurred_at >= START + DAY]
    return roster, pd.concat([rows, _passers_by(night)])


def sources(night):
    roster, events = shop(night)
    fated = {name: _fated(name, night) for name in FATES}
    assignments = pd.concat([roster, *(own for own, _ in fated.values())])
    facts = {f"{name}_rows": rows for name, (_, rows) in fated.items()}
    return {"events": events, "assignments": assignments} | facts


def definitions(night):
    metrics = {name: {"type": "sum", "of": f"{name}_rows", "value": "value"} for name in FATES}
    experiments = {name: experiment(primary=name, metrics=[]) for name in FATES}
    experiments["shop"] = experiment(primary="revenue_per_user", metrics=[])
    experiments["stale"]["days"] = 22
    experiments["running"]["days"] = 28
    experiments["stopped_early"]["days"] = 14 if night else 21
    if night >= 1:
        metrics["redefined"]["where"] = "value > 0"
        metrics["erased"]["description"] = "New words change no plan."
    if night >= EDITED:
        metrics["shared"]["scale"] = 100
        metrics["lengthened"]["window_hours"] = 60 * 24
        experiments["edited"] |= {"control": "treatment"}
        experiments["shop"] |= {"mde": 0.5} if night == EDITED else {}
    return {"metrics": metrics, "experiments": experiments}
