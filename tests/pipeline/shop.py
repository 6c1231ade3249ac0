"""Simulated traffic, with each metric written twice: as a definition and for the reference."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import twyman
from tests import reference as ref
from tests.harness import Project, experiment
from tests.reference import Metric
from twyman import simulate
from twyman.definitions.document import library
from twyman.steps.planning import read_plan

FUNNEL = ["click", "add_to_cart", "purchase"]
EXPERIMENTS = {
    "pair": ref.Experiment("pair", "2026-03-02", 14),
    "three": ref.Experiment("three", "2026-03-02", 14, ("control", "treatment", "other")),
    # Many of its users were assigned before its start, and it ends in the middle of a day.
    "late": ref.Experiment("late", "2026-03-05T09:30", 6),
    "triggered": ref.Experiment("triggered", "2026-03-02", 14, trigger="search"),
}


def named(name):
    return lambda rows: rows.event_name == name


def column(name, scale=1):
    return lambda rows: rows[name].astype(float) * scale


REVENUE = Metric("observations", column("value"), named("purchase"))
ORDERS = Metric("observations", where=named("purchase"))
CLICKS = Metric("observations", where=named("click"))
LOAD_TIME = Metric("page_views", column("load_time_ms"))
PURCHASES = {"of": "observations", "where": "event_name = 'purchase'"}

DEFINED = {
    "orders": {"type": "count", **PURCHASES},
    "conversion": {"type": "proportion", **PURCHASES},
    "conversion_48h": {"type": "proportion", **PURCHASES, "window_hours": 48},
    "cents_72h": {"type": "sum", **PURCHASES, "value": "value", "scale": 100, "window_hours": 72},
    "sessions_24h": {"type": "count", "of": "sessions", "window_hours": 24},
    "good_clicks": {"type": "count", "of": "observations", "value": "is_successful_click"},
    "clicked_a_page": {"type": "proportion", "of": "page_views", "value": "clicks"},
    "slow_share": {"type": "average", "of": "page_views", "value": "load_time_ms > 1500"},
    "clicks_when_fast": {
        **{"type": "average", "of": "page_views", "value": "clicks"},
        **{"where": "load_time_ms < 1000", "window_hours": 60},
    },
    "refunds": {"type": "sum", "of": "tickets", "value": "refund", "where": "topic <> 'spam'"},
    "mean_refund": {"type": "average", "of": "tickets", "value": "refund"},
    "calls": {"type": "count", "of": "calls"},
    "mean_age": {"type": "average", "of": "assignments", "value": "age"},
    "on_mobile": {"type": "proportion", "of": "assignments", "where": "platform = 'mobile'"},
    "returned": {"type": "retention", "after_hours": 24, "window_hours": 96},
    "order_value": {"type": "ratio", "numerator": "revenue_per_user", "denominator": "orders"},
    "calls_per_100_pages": {
        **{"type": "ratio", "numerator": "calls", "denominator": "page_views_per_user"},
        "scale": 100,
    },
    "pages_p50": {"type": "quantile", "of": "page_views_per_user", "p": 0.5},
    "own_load_p75": {"type": "quantile", "of": "mean_load_time", "p": 0.75, "scale": 0.001},
    "age_p25": {"type": "quantile", "of": "assignments", "value": "age", "p": 0.25},
    "refund_p50": {"type": "quantile", "of": "tickets", "value": "refund", "p": 0.5},
    "early_load_p50": {
        **{"type": "quantile", "of": "page_views", "value": "load_time_ms", "p": 0.5},
        **{"where": "clicks = 0", "window_hours": 48, "scale": 0.001},
    },
    "checkout": {"type": "funnel", "steps": FUNNEL},
    "click_to_cart": {
        **{"type": "followed_by", "where": "event_name = 'click'", "within_minutes": 1},
        **{"then_where": "event_name = 'add_to_cart'", "pair": "earlier.page_url = later.page_url"},
    },
    "capped_clicks": {"type": "count", "of": "observations", "where": "is_click", "cap": "p90"},
    "capped_revenue": {"type": "sum", **PURCHASES, "value": "value", "cap": 40},
    "capped_load": {"type": "average", "of": "page_views", "value": "load_time_ms", "cap": "p95"},
    "capped_order_value": {
        **{"type": "ratio", "numerator": "revenue_per_user", "denominator": "orders"},
        "cap": "p80",
    },
}

TOTALS = {  # the metric, and its column of `Reference.totals`
    "page_views_per_user": (Metric("page_views"), "rows"),
    "clicks_per_user": (CLICKS, "rows"),
    "revenue_per_user": (REVENUE, "total"),
    "sessions_per_user": (Metric("sessions"), "rows"),
    "orders": (ORDERS, "rows"),
    "conversion": (ORDERS, "any"),
    "conversion_48h": (replace(ORDERS, window_hours=48), "any"),
    "cents_72h": (replace(REVENUE, value=column("value", 100), window_hours=72), "total"),
    "sessions_24h": (Metric("sessions", window_hours=24), "rows"),
    "good_clicks": (Metric("observations", column("is_successful_click")), "total"),
    "clicked_a_page": (Metric("page_views", where=lambda rows: rows.clicks > 0), "any"),
    "refunds": (Metric("tickets", column("refund"), lambda rows: rows.topic != "spam"), "total"),
    "calls": (Metric("calls"), "rows"),
    "on_mobile": (Metric("assignments", where=lambda rows: rows.platform == "mobile"), "any"),
    "returned": (Metric("observations", window_hours=96, after_hours=24), "any"),
}
AVERAGES = {
    "mean_load_time": LOAD_TIME,
    "click_through_rate": Metric("page_views", column("clicks")),
    "revenue_per_thousand_page_views": Metric("page_views", column("revenue", 1000)),
    "session_success_rate": Metric("sessions", column("is_successful")),
    "time_to_success": Metric("sessions", lambda rows: rows.seconds_to_success.clip(upper=60)),
    "page_views_per_session": Metric("sessions", column("page_views")),
    "queries_per_session": Metric("sessions", column("queries")),
    "slow_share": Metric(
        "page_views", lambda rows: rows.load_time_ms.gt(1500).where(rows.load_time_ms.notna())
    ),
    "clicks_when_fast": Metric(
        "page_views", column("clicks"), lambda rows: rows.load_time_ms < 1000, 60
    ),
    "mean_refund": Metric("tickets", column("refund")),
    "mean_age": Metric("assignments", column("age")),
}
ROW_QUANTILES = {
    "load_time_p50": (LOAD_TIME, 0.5),
    "load_time_p75": (LOAD_TIME, 0.75),
    "load_time_p95": (LOAD_TIME, 0.95),
    "age_p25": (AVERAGES["mean_age"], 0.25),
    "refund_p50": (AVERAGES["mean_refund"], 0.5),
    "early_load_p50": (
        Metric("page_views", column("load_time_ms", 0.001), lambda rows: rows.clicks == 0, 48),
        0.5,
    ),
}
WATCHED = ["conversion_48h", "click_through_rate", "sessions_per_user", "order_value"]
WATCHED += ["load_time_p75", "pages_p50"]
SEGMENTS = [
    "platform",
    ["platform", "tenure"],
    {"metric": "page_views_per_user", "edges": [1, 10], "name": "history"},
    {"metric": "click_through_rate", "edges": [0.3], "period": "during", "name": "clicking"},
]


def simulate_sources(users=1500):
    better = simulate.Treatment(load_time=0.9, clicks=1.2, second_assignments=0.02)
    thirds = dict.fromkeys(EXPERIMENTS["three"].variants, 1 / 3)
    designs = [
        simulate.Experiment("pair", {"treatment": better}),
        simulate.Experiment("three", {"other": simulate.Treatment(pages=1.2)}, thirds),
        simulate.Experiment("late", {"control": simulate.Treatment(second_assignments=0.05)}),
        simulate.Experiment("triggered"),
    ]
    traffic = simulate.simulate_shop(users, designs, seed=11)
    events, assignments = (table.to_pandas() for table in traffic)
    rng = np.random.default_rng(11)

    # Some events leave their page or its address to be worked out.
    is_action = events.event_name != "page_view"
    draws = events.event_id.map(dict(zip(events.event_id, rng.random(len(events)), strict=True)))
    events.loc[is_action & (draws < 0.3), "page_view_id"] = None
    events.loc[is_action & draws.between(0.2, 0.4), "page_url"] = None
    ages = rng.uniform(18, 80, len(assignments))
    assignments["age"] = np.where(rng.random(len(ages)) < 0.1, np.nan, ages)

    def facts(rows):
        picked = events.iloc[rng.integers(len(events), size=rows)][["user_id", "occurred_at"]]
        delays = pd.to_timedelta(rng.integers(0, 90_000, rows), unit="s")
        return picked.assign(occurred_at=picked.occurred_at + delays).reset_index(drop=True)

    refunds = np.where(rng.random(4000) < 0.2, np.nan, rng.normal(5, 20, 4000))
    tickets = facts(4000).assign(refund=refunds, topic=rng.choice(["late", "spam"], 4000))
    return {"events": events, "assignments": assignments, "tickets": tickets, "calls": facts(900)}


def run_shop(folder, sources, as_of, **more_experiments):
    """The finished project, and the reference for the same rows."""
    shared = {"primary": "clicks_per_user", "metrics": [*library(), *DEFINED]}
    experiments = {
        "pair": experiment(**shared, guardrails=dict.fromkeys(WATCHED, 0.05), segments=SEGMENTS),
        "three": experiment(**shared, variants={"other": 1, "control": 1, "treatment": 1}),
        "late": experiment(**shared, start="2026-03-05T18:30+09:00", days=6),
        "triggered": experiment(**shared, trigger="search"),
    }
    project = Project(folder).write(**sources)
    project.define(
        settings={"time_to_success_cap_seconds": 60},
        metrics=DEFINED,
        experiments=experiments | more_experiments,
    )
    facts = {name: sources[name] for name in ("tickets", "calls")}
    reference = ref.Reference(sources["events"], sources["assignments"], facts=facts, as_of=as_of)
    project.run(as_of=as_of)
    # How long a lull is ordinary is the product's to say, within reason.
    reach_us = read_plan(pa.Table.from_pandas(project.rows("twyman_plan"))).horizons.reach_us(
        ["events"]
    )
    reference.horizon = pd.Timestamp(reach_us, unit="us")
    silence = reference.horizon - reference.events.occurred_at.max()
    assert pd.Timedelta(0) < silence < pd.Timedelta(hours=6)
    return project, reference


def assert_plain(row, estimate):
    found = row.control_value, row.variant_value, row.plain_effect, row.plain_std_error
    assert found == pytest.approx(estimate[:4], rel=1e-8, abs=1e-10)


def exact_quantile(users, rows, p, variant="treatment", covariates=None):
    """`twyman.quantile_effect` on the rows themselves, with no bins between."""
    users = users[users.variant.isin(["control", variant])]
    rows = rows[rows.user_id.isin(users.index) & rows.y.notna()]
    positions = users.index.get_indexer(rows.user_id)
    return twyman.quantile_effect(rows.y, users.variant == variant, p, covariates, positions)


def assert_quantile(row, users, rows, p, variant="treatment"):
    values = [ref.quantile(arm, p) for arm in ref.arms(rows, "y", variant=variant)]
    exact = exact_quantile(users, rows, p, variant)
    found = row.control_value, row.variant_value, row.plain_effect
    tolerance = 0.05 * (exact.std_error or 0) + 1e-12
    assert found == pytest.approx([*values, values[1] - values[0]], abs=tolerance, rel=0)
    if exact.status == "ok":
        assert row.plain_std_error == pytest.approx(exact.std_error, rel=0.05)


def as_rows(users, values):
    return users.assign(y=values).dropna(subset="y").reset_index()
