"""Measures planted truths straight from the raw tables."""

import pandas as pd

START = pd.Timestamp("2026-03-02")
EVENT_NAMES = ["page_view", "click", "search", "add_to_cart", "purchase"]


class Raw:
    def __init__(self, traffic, experiment_id=None):
        self.assignments = traffic.assignments.to_pandas()
        experiment_id = experiment_id or self.assignments.experiment_id.iloc[0]
        own = self.assignments[self.assignments.experiment_id == experiment_id]
        self.exposures = own.drop_duplicates("user_id").set_index("user_id")
        events = traffic.events.to_pandas().drop_duplicates("event_id")
        events = events.join(self.exposures, on="user_id", how="inner")
        events["days_exposed"] = (events.occurred_at - events.assigned_at) / pd.Timedelta(days=1)
        self.before, self.events = events[events.days_exposed < 0], events[events.days_exposed >= 0]
        self.users = self.count(self.events)

    def count(self, events):
        """Each user's attributes, events by name, and visits."""
        counts = pd.DataFrame({name: events.event_name == name for name in EVENT_NAMES})
        counts["visits"] = ~events.stream_id.duplicated() & events.stream_id.notna()
        totals = counts.groupby(events.user_id).sum()
        return self.exposures.join(totals.reindex(self.exposures.index, fill_value=0))

    def load_time_lift(self, p=0.75, events=None):
        events = self.events if events is None else events
        return relative(events.groupby("variant").load_time_ms.quantile(p))

    def sequence_loss(self):
        """By variant, the share of numbers missing between a stream's first and last."""
        numbers = self.events.groupby(["variant", "stream_id"]).sequence_number
        streams = numbers.agg(["min", "max", "count"]).query("count > 1")
        span = streams["max"] - streams["min"]
        lost, at_risk = span + 1 - streams["count"], span - 1
        return lost.groupby("variant").sum() / at_risk.groupby("variant").sum()


def relative(by_variant):
    return by_variant["treatment"] / by_variant["control"] - 1


def lift(users, column, per=None):
    by_variant = users.groupby("variant")
    return relative(by_variant[column].mean() / (1 if per is None else by_variant[per].mean()))


def click_through_lift(users):
    return lift(users, "click", per="page_view")
