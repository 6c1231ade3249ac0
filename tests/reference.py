"""The counting rules and plain estimates, written slowly and plainly to check the pipeline.

    reference = Reference(events, assignments, as_of="2026-03-16")
    experiment = Experiment("new_tab", start="2026-03-02", days=14)
    clicks = Metric("page_views", value=lambda rows: rows.clicks)
    users = reference.totals(experiment, clicks)
    welch(*arms(users, "total")), ratio(*arms(users)), double_average(*arms(users))
    quantile_difference(*arms(reference.rows(experiment, clicks), "y"), p=0.75)

It shares no code with the package. Inputs are Arrow tables or data frames with our column names.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from hashlib import md5
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

OPTIONAL_EVENT_COLUMNS = ("event_id", "page_view_id", "page_url", "value", "load_time_ms")


@dataclass(frozen=True)
class Experiment:
    experiment_id: str
    start: str
    days: int
    variants: tuple[str, ...] = ("control", "treatment")
    trigger: str | None = None  # an event name

    @property
    def starts_at(self):
        return utc(self.start)

    @property
    def ends_at(self):
        return self.starts_at + pd.Timedelta(days=self.days)


@dataclass(frozen=True)
class Metric:
    """`value` and `where` take the frame of `of`'s rows and return a column. Default: 1, all."""

    of: str
    value: Callable | None = None
    where: Callable | None = None
    window_hours: float | None = None
    after_hours: float = 0


class Activity(NamedTuple):
    observations: pd.DataFrame
    page_views: pd.DataFrame
    sessions: pd.DataFrame


def utc(times):
    """Instants as UTC without a zone. A time with no zone is UTC already."""
    instants = pd.to_datetime(times, utc=True, format="mixed")
    return instants.dt.tz_convert(None) if hasattr(instants, "dt") else instants.tz_convert(None)


class Reference:
    def __init__(
        self,
        events=None,
        assignments=None,
        *,
        facts=None,
        as_of=None,
        session_gap_minutes=30,
        successful_click_seconds=30,
        pre_period_days=14,
        exposure_lag_seconds=5,
        page_view_event="page_view",
        click_event="click",
    ):
        self.as_of = utc(pd.Timestamp.now("UTC") if as_of is None else as_of)
        self.horizon = self.as_of  # windows that end later are open
        self.gap = pd.Timedelta(minutes=session_gap_minutes)
        self.patience = pd.Timedelta(seconds=successful_click_seconds)
        self.pre_period = pd.Timedelta(days=pre_period_days)
        self.lag = pd.Timedelta(seconds=exposure_lag_seconds)
        self.page_view_event, self.click_event = page_view_event, click_event
        self._activity_before = cache(self._activity_before)
        self.exposures = cache(self.exposures)

        self.facts = {name: self._visible(t, "occurred_at") for name, t in (facts or {}).items()}
        if assignments is not None:
            self.assignments = self._visible(assignments, "assigned_at")
        if events is not None:
            self.events = _without_duplicates(self._visible(events, "occurred_at"))
            self.observations, self.page_views, self.sessions = self._activity(self.events)

    def _visible(self, table, time_column):
        rows = table.copy() if isinstance(table, pd.DataFrame) else table.to_pandas()
        rows[time_column] = utc(rows[time_column])
        return rows[(rows[time_column] < self.as_of) & rows.user_id.notna()]

    # Activity

    def _activity(self, events):
        """Walks through each user's events in order of time, a page view first on a tie."""
        events = events.assign(**{c: None for c in OPTIONAL_EVENT_COLUMNS if c not in events})
        by_user = defaultdict(list)
        for event in events.to_dict("records"):
            by_user[event["user_id"]].append(event)

        observations, page_views, sessions = [], [], []
        for history in by_user.values():
            history.sort(key=lambda e: (e["occurred_at"], e["event_name"] != self.page_view_event))
            visits = self._split_into_sessions(history)
            self._allow_for_late_exposure(history)
            page_views += self._page_views(history)
            for position, event in enumerate(history):
                event["is_successful_click"] = self._is_successful(event, history[position + 1 :])
            sessions += [self._session(visit) for visit in visits]
            observations += history

        columns = [*events.columns, "session_id", "counts_at"]
        return Activity(
            pd.DataFrame(observations, columns=[*columns, "is_successful_click"]),
            pd.DataFrame(page_views, columns=[*columns, "clicks", "revenue"]),
            pd.DataFrame(sessions, columns=Session._fields),
        )

    def _split_into_sessions(self, history):
        sessions = []
        for event in history:
            if not sessions or event["occurred_at"] - sessions[-1][-1]["occurred_at"] >= self.gap:
                sessions.append([])
            sessions[-1].append(event)
            event["session_id"] = f"{event['user_id']}/{len(sessions)}"
        return sessions

    def _allow_for_late_exposure(self, history):
        """`counts_at` is the latest exposure that an event still counts for."""
        viewed_at = None
        for event in history:
            event["counts_at"] = event["occurred_at"]
            if event["event_name"] == self.page_view_event:
                viewed_at = event["occurred_at"]
            if viewed_at and event["event_name"] in (self.page_view_event, self.click_event):
                event["counts_at"] = max(event["occurred_at"], viewed_at + self.lag)

    def _page_views(self, history):
        """An event that names a page view which never arrived belongs to none."""
        views, by_id, latest_in_session = [], {}, {}
        for event in history:
            if event["event_name"] == self.page_view_event:
                view = {**event, "clicks": 0, "revenue": 0.0}
                views.append(view)
                by_id.setdefault(event["page_view_id"], view)
                latest_in_session[event["session_id"]] = view
            event["latest_view"] = latest_in_session.get(event["session_id"])

        for event in history:
            is_named = pd.notna(event["page_view_id"])
            view = by_id.get(event["page_view_id"]) if is_named else event["latest_view"]
            event["page_left"] = event["page_url"]
            if view is None:
                continue
            if pd.isna(event["page_url"]):
                event["page_left"] = view["page_url"]
            if event["event_name"] == self.click_event:
                view["clicks"] += 1
            if event["event_name"] == "purchase" and pd.notna(event["value"]):
                view["revenue"] += event["value"]
        return views

    def _is_successful(self, click, later_events):
        """Where the page that was left is known, only a view of it or a click on it is a return."""
        if click["event_name"] != self.click_event:
            return False
        for event in later_events:
            wait = event["occurred_at"] - click["occurred_at"]
            if wait >= self.patience:
                break
            if (
                wait > pd.Timedelta(0)
                and event["event_name"] in (self.page_view_event, self.click_event)
                and (pd.isna(click["page_left"]) or event["page_left"] == click["page_left"])
            ):
                return False
        return True

    def _session(self, events):
        started_at = events[0]["occurred_at"]
        successes = [e["occurred_at"] for e in events if e["is_successful_click"]]
        return Session(
            user_id=events[0]["user_id"],
            session_id=events[0]["session_id"],
            started_at=started_at,
            ended_at=events[-1]["occurred_at"],
            counts_at=max(event["counts_at"] for event in events),
            page_views=sum(e["event_name"] == self.page_view_event for e in events),
            queries=sum(e["event_name"] == "search" for e in events),
            is_successful=bool(successes),
            seconds_to_success=(successes[0] - started_at).total_seconds() if successes else np.nan,
        )

    # Experiments

    def _assignments_of(self, experiment):
        rows = self.assignments[self.assignments.experiment_id == experiment.experiment_id]
        return rows.sort_values("assigned_at", kind="stable")

    def exposures(self, experiment):
        """One row per user, indexed by id: the assignment that exposed them, and `exposed_at`."""
        rows = self._assignments_of(experiment)
        rows = rows[rows.variant.isin(experiment.variants)]
        earlier = rows[rows.assigned_at < experiment.starts_at]
        during = rows[rows.assigned_at.between(experiment.starts_at, experiment.ends_at, "left")]

        draws = [
            md5(f"{row.user_id}:{row.variant}".encode()).digest() for row in during.itertuples()
        ]
        during = during.assign(draw=draws).sort_values(["assigned_at", "draw"], kind="stable")
        exposures = during.drop_duplicates("user_id", keep="first")
        if during.empty:
            exposures = earlier.drop_duplicates("user_id", keep="last")
        exposures = exposures.assign(
            exposed_at=exposures.assigned_at.clip(lower=experiment.starts_at)
        )
        exposures = exposures[exposures.exposed_at < self.as_of].set_index("user_id").sort_index()
        if experiment.trigger is None:
            return exposures
        rows = self.observations[self.observations.event_name == experiment.trigger]
        rows = rows[rows.occurred_at >= _for_each_row(exposures.exposed_at, rows)]
        exposures["exposed_at"] = rows.groupby("user_id").occurred_at.min()
        return exposures[exposures.exposed_at < experiment.ends_at]

    def users(self, experiment, metric):
        """The exposures that a metric keeps: not those whose window is still open."""
        users = self.exposures(experiment)
        if metric.window_hours is None:
            return users
        return users[users.exposed_at + pd.Timedelta(hours=metric.window_hours) < self.horizon]

    def rows(self, experiment, metric, period="experiment"):
        """The rows that count in the "experiment" or "pre" period, with `variant` and value `y`."""
        users = self.users(experiment, metric)
        if period == "pre":
            rows = self._pre_period_rows(experiment, metric.of)
        elif metric.of == "assignments":
            rows = self._assignments_of(experiment).drop_duplicates("user_id")
        else:
            rows = self._exposed_rows(experiment, metric, users)
        rows = rows[rows.user_id.isin(users.index)]
        if metric.where is not None:
            rows = rows[metric.where(rows).fillna(False).astype(bool)]
        y = 1.0 if metric.value is None else metric.value(rows).astype(float)
        return rows.assign(variant=rows.user_id.map(users.variant), y=y)

    def _exposed_rows(self, experiment, metric, users):
        rows = self.facts[metric.of] if metric.of in self.facts else getattr(self, metric.of)
        exposed_at = _for_each_row(users.exposed_at, rows)
        is_session = metric.of == "sessions"
        first, last = ("started_at", "ended_at") if is_session else ("occurred_at", "occurred_at")
        if "counts_at" in rows and not metric.after_hours:
            last = "counts_at"
        if metric.window_hours is None:
            in_time = rows[first] < experiment.ends_at
        else:
            in_time = rows[first] <= exposed_at + pd.Timedelta(hours=metric.window_hours)
        return rows[(rows[last] >= exposed_at + pd.Timedelta(hours=metric.after_hours)) & in_time]

    def funnel(self, experiment, metric, steps):
        """The users, with a 0/1 column for each event name that they reached in that order."""
        users, rows = self.users(experiment, metric), self.rows(experiment, metric)
        reached_at, reached = users.exposed_at - self.lag, {}
        for step in steps:
            taken = rows[rows.event_name == step]
            taken = taken[taken.occurred_at >= _for_each_row(reached_at, taken)]
            reached_at = taken.groupby("user_id").occurred_at.min()
            reached[step] = users.index.isin(reached_at.index).astype(float)
        return users.assign(**reached)

    def _first_assigned_at(self, experiment):
        return self._assignments_of(experiment).groupby("user_id").assigned_at.min()

    def _activity_before(self, experiment):
        """Activity rebuilt as if each user's log stopped at their first assignment."""
        cutoff = _for_each_row(self._first_assigned_at(experiment), self.events)
        return self._activity(self.events[self.events.occurred_at < cutoff])

    def _pre_period_rows(self, experiment, of):
        rows = (
            self.facts[of] if of in self.facts else getattr(self._activity_before(experiment), of)
        )
        cutoff = _for_each_row(self._first_assigned_at(experiment), rows)
        if of == "sessions":
            is_recent = rows.counts_at >= cutoff - self.pre_period
            return rows[is_recent & (rows.ended_at <= cutoff - self.gap)]
        times = rows.get("counts_at", rows.occurred_at)
        rows = rows[times.between(cutoff - self.pre_period, cutoff, "left")]
        if of in self.facts:
            return rows
        # Treatment could still change a page view's clicks, or whether a click succeeds.
        age = cutoff[rows.index] - rows.occurred_at
        if of == "page_views":
            return rows[age >= self.gap]
        return rows[(rows.event_name != self.click_event) | (age >= self.patience)]

    def totals(self, experiment, metric, period="experiment"):
        """One row per user: their exposure, `total` (a sum), `rows` (a count), `any` (a
        proportion) and `values` (non-null ones, an average's denominator). No rows gives 0."""
        users = self.users(experiment, metric)
        y = self.rows(experiment, metric, period).groupby("user_id").y
        totals = pd.DataFrame({"total": y.sum(), "rows": y.size(), "values": y.count()})
        totals = totals.reindex(users.index, fill_value=0).astype(float)
        return users.assign(**totals, any=(totals["rows"] > 0).astype(float))


class Session(NamedTuple):
    user_id: str
    session_id: str
    started_at: pd.Timestamp
    ended_at: pd.Timestamp
    counts_at: pd.Timestamp
    page_views: int
    queries: int
    is_successful: bool
    seconds_to_success: float  # not capped; NaN without a success


def _without_duplicates(events):
    """Of rows that share an id, the earliest received counts."""
    if "event_id" not in events:
        return events
    if "received_at" in events:
        events = events.sort_values("received_at", key=utc, kind="stable")
    return events[events.event_id.isna() | ~events.event_id.duplicated()]


def is_followed(rows, later, minutes, same=()):
    """Whether the user has a `later` row, equal in the columns `same`, within the wait."""
    pairs = rows.reset_index(names="row").merge(later, on=["user_id", *same])
    wait = pairs.occurred_at_y - pairs.occurred_at_x
    in_time = (wait > pd.Timedelta(0)) & (wait <= pd.Timedelta(minutes=minutes))
    return pd.Series(rows.index.isin(pairs.row[in_time]), rows.index)


def _for_each_row(by_user, rows):
    return by_user.reindex(rows.user_id).set_axis(rows.index)


# Plain estimates. Each takes control first, as `arms` returns them.


class Estimate(NamedTuple):
    control_value: float
    variant_value: float
    effect: float
    std_error: float
    p_value: float


def arms(frame, column=None, control="control", variant="treatment"):
    """Control's and one variant's rows of a frame, or of one of its columns."""
    selected = frame if column is None else frame[column]
    return selected[frame.variant == control], selected[frame.variant == variant]


def welch(control, treatment):
    test = stats.ttest_ind(treatment, control, equal_var=False)
    std_error = np.hypot(stats.sem(control), stats.sem(treatment))
    means = np.mean(control), np.mean(treatment)
    return Estimate(*means, means[1] - means[0], std_error, test.pvalue)


def ratio(control, treatment, numerator="total", denominator="values"):
    """The delta method on per-user totals. By default, an average's single aggregation."""
    ratios, variance = [], 0.0
    for users in (control, treatment):
        y, d = users[numerator], users[denominator]
        ratios.append(y.sum() / d.sum())
        variance += np.var(y - ratios[-1] * d, ddof=1) / d.mean() ** 2 / len(users)
    effect, std_error = ratios[1] - ratios[0], np.sqrt(variance)
    return Estimate(*ratios, effect, std_error, 2 * stats.norm.sf(abs(effect) / std_error))


def double_average(control, treatment):
    """Welch on the users' own means, over the users who have a value."""
    return welch(*((users["total"] / users["values"]).dropna() for users in (control, treatment)))


def quantile(values, p):
    """The smallest observed value with at least a share p of the values at or under it."""
    return np.nanquantile(np.asarray(values, dtype=float), p, method="inverted_cdf")


def quantile_difference(control, treatment, p):
    return quantile(treatment, p) - quantile(control, p)
