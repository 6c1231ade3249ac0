"""Small random shops whose tables change between loads, in every way that real ones do."""

import random
from datetime import datetime, timedelta

import pandas as pd

DAY = timedelta(days=1)
PRE_PERIOD_DAYS = 3
WINDOW_HOURS = 36
MINUTE = timedelta(minutes=1)
LOADS = [datetime(2026, 3, day) for day in (8, 12, 18, 21)]  # too few days for sealing


class History:
    """One shop, with its own users and experiments. Each row knows the load that brings it."""

    def __init__(self, name, start, days):
        self.name, self.rng = name, random.Random(name)
        self.start, self.days, self.end = start, days, start + days * DAY
        self.first_day = start - PRE_PERIOD_DAYS * DAY
        self.last_day = min(self.end + 4 * DAY, LOADS[-1])
        self.experiments = [name, f"{name}_twin"][: self.rng.choice([1, 1, 2])]
        users = 240 if name == "corrected_before" else 30  # covariates need more
        self.users = [f"{name}-u{number:03}" for number in range(users)]
        self.erased_users, self.serial = [], 0
        self.events, self.assignments, self.tickets = [], [], []
        for user in self.users:
            self._enrol(user)
            for _ in range(self.rng.randint(2, 6)):
                self._visit(user, self._moment(self.first_day, self.last_day))
            if self.end < LOADS[-1]:  # a session across the end
                self._visit(user, self.end - MINUTE)
                self._visit(user, self.end + MINUTE)
            ticket = self._row(user, self._moment(self.start, self.end + DAY))
            self.tickets.append(ticket | {"cost": float(self.rng.randint(1, 9))})

    def nothing(self, load):
        pass

    def late_visit(self, load):
        near = self._pick(self.events, load, self.end - 2 * DAY, self.end)
        self._visit(near["user_id"], near["occurred_at"] + timedelta(minutes=20), load)

    def repeated_row(self, load):
        self.events.append(self._pick(self.events, load) | {"load": load})

    def repeat_that_came_first(self, load):
        row = self._pick(self.events, load, self.end - DAY, self.end)
        self.events.append(row | {"load": load, "occurred_at": row["occurred_at"] - 3 * DAY})

    def corrected_inside(self, load):
        self._correct(load, self.end - DAY, self.end)

    def corrected_before(self, load):
        first = min(self.assignments, key=lambda row: row["occurred_at"])["occurred_at"]
        early = {r["user_id"] for r in self.assignments if r["occurred_at"] < first + DAY}
        own = [row for row in self.events if row["user_id"] in early]
        self._correct(load, self.start - DAY, self.start - 60 * MINUTE, own)

    def corrected_just_after(self, load):
        self._correct(load, self.end + MINUTE, self.end + 2 * MINUTE)

    def corrected_in_a_late_window(self, load):
        last = max(self.assignments, key=lambda row: row["occurred_at"])
        own = [row for row in self.events if row["user_id"] == last["user_id"]]
        self._correct(load, self.end, last["occurred_at"] + timedelta(hours=WINDOW_HOURS), own)

    def corrected_long_after(self, load):
        self._correct(load, self.end + 3 * DAY, self.last_day)

    def moved_out_of_the_window(self, load):
        self._pick(self.events, load, self.end - DAY, self.end)["occurred_at"] += 3 * DAY

    def given_to_another_user(self, load):
        row = self._pick(self.events, load, self.end - DAY, self.end)
        row["user_id"] = self.rng.choice([user for user in self.users if user != row["user_id"]])

    def erased_row(self, load):
        self.events.remove(self._pick(self.events, load, self.end - DAY, self.end))

    def erased_user(self, load):
        user = self.users.pop(self.rng.randrange(len(self.users)))
        self.erased_users.append(user)
        for rows in (self.events, self.assignments, self.tickets):
            rows[:] = [row for row in rows if row["user_id"] != user]

    def corrected_variant(self, load):
        row = self._pick(self.assignments, load)
        row["variant"] = "treatment" if row["variant"] == "control" else "control"

    def corrected_segment(self, load):
        row = self._pick(self.assignments, load)
        row["platform"] = "web" if row["platform"] == "app" else "app"

    def corrected_fact(self, load):
        self._pick(self.tickets, load, self.end - DAY, self.end)["cost"] += 100

    def _correct(self, load, since, until, rows=()):
        loaded = [row for row in rows if row["load"] < load]
        row = self._pick(loaded or self.events, load, since, until)
        row.update(event_name="purchase", value=float(self.rng.randint(100, 900)))

    def _pick(self, rows, load, since=datetime.min, until=datetime.max):
        """A row that an earlier load brought, from that span if it has any."""
        loaded = [row for row in rows if row["load"] < load]
        return self.rng.choice([r for r in loaded if since <= r["occurred_at"] < until] or loaded)

    def _moment(self, since, until):
        return since + timedelta(seconds=self.rng.randrange(int((until - since).total_seconds())))

    def _row(self, user, at, load=None):
        if load is None:
            due = sum(at >= as_of for as_of in LOADS)
            delay = self.rng.choice([0] * 8 + [1, 2])
            load = min(due + delay, max(due, len(LOADS) - 2))
        return {"user_id": user, "occurred_at": at, "load": load}

    def _enrol(self, user):
        for experiment in self.experiments:
            self.assignments.append(
                self._row(user, self._moment(self.start, min(self.end, self.start + 6 * DAY)))
                | {
                    "experiment_id": experiment,
                    "variant": self.rng.choice(["control", "treatment"]),
                    "platform": self.rng.choice(["web", "app"]),
                }
            )

    def _visit(self, user, at, load=None):
        """Its gaps sit on both sides of the session gap and of a click's 30 seconds."""
        page = None
        for name in ["page_view", *self.rng.choices(["page_view", "click", "purchase"], k=4)]:
            self.serial += 1
            event_id = f"{self.name}-e{self.serial}"
            page = event_id if name == "page_view" else page
            self.events.append(
                self._row(user, at, load)
                | {
                    "event_id": event_id,
                    "event_name": name,
                    "page_view_id": self.rng.choice([page, page, None]),
                    "value": float(self.rng.randint(1, 50)) if name == "purchase" else None,
                    "load_time_ms": self.rng.uniform(200, 3000) if name == "page_view" else None,
                }
            )
            at += timedelta(seconds=self.rng.choice([0, 5, 29, 30, 600, 1500, 1799, 1800]))


CHANGES = [name for name in vars(History) if not name.startswith("_")]


def as_table(rows, seed):
    """Shuffled, since no result may depend on the order of the rows."""
    return pd.DataFrame(rows).drop(columns="load").sample(frac=1, random_state=seed)
