"""One data set for every engine: the demo, and experiments full of awkward rows."""

from datetime import datetime, timedelta
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml

from twyman.project import PACKAGE_DIR
from twyman.simulate import Experiment, Shop, Treatment, simulate_shop
from twyman.simulate.demo import write_demo

START = datetime(2026, 3, 2)
AS_OF = "2026-03-17T00:00:00Z"
AWKWARD = 'it\'s "new" \\n \\ {{ x }} {% y %} ${z} 100%s; -- é'
VARIANTS = {"no": 1, "007": 1, AWKWARD: 1}
PURCHASES = {"of": "observations", "where": "event_name = 'purchase'"}
LONG = "a_name_that_runs_well_past_the_sixty_three_bytes_which_postgres_keeps_"
METRICS = {
    LONG + "clicks": {"type": "count", "of": "observations", "where": "is_click"},
    LONG + "views": {"type": "average", "of": "sessions", "value": "page_views"},
    "capped_revenue": {"type": "sum", **PURCHASES, "value": "value", "cap": "p90"},
    "orders": {"type": "count", **PURCHASES},
    "conversion": {"type": "proportion", **PURCHASES, "window_hours": 48},
    "order_value": {"type": "ratio", "numerator": "revenue_per_user", "denominator": "orders"},
    "capped_clicks": {"type": "average", "of": "page_views", "value": "clicks", "cap": 2},
    "pages_p90": {"type": "quantile", "of": "page_views_per_user", "p": 0.9},
    "returned": {"type": "retention", "after_hours": 24, "window_hours": 96},
    "cart_after_click": {
        "type": "followed_by",
        "where": "is_click",
        "then_where": "event_name = 'add_to_cart'",
        "within_minutes": 5,
        "pair": "earlier.session_id = later.session_id",
    },
    "refunded": {"type": "sum", "of": "refunds", "value": "amount", "where": "is_approved"},
    "mean_age": {"type": "average", "of": "assignments", "value": "age"},
    "urls_seen": {"type": "count_distinct", "of": "observations", "value": "page_url"},
    "names_seen": {"type": "count_distinct", "of": "observations", "value": "event_name"},
    "hours_to_buy": {"type": "time_to", **PURCHASES, "window_hours": 48, "better": "lower"},
    "largest_refund": {"type": "max", "of": "refunds", "value": "amount"},
    "fastest_page": {"type": "min", "of": "page_views", "value": "load_time_ms"},
    "first_page": {"type": "first", "of": "page_views", "value": "load_time_ms"},
    # Rows of one instant tie, with different values.
    "last_name_length": {"type": "last", "of": "observations", "value": "length(event_name)"},
    "mean_seats": {"type": "average", "of": "users", "value": "seats"},
    "pro_pages": {"type": "count", "of": "page_views", "where": "tier = 'pro'"},
}
EDGES = {"start": "2026-03-02", "days": 14, "control": "no", "variants": VARIANTS}
EXPERIMENTS = {
    AWKWARD: EDGES
    | {
        "description": AWKWARD,
        "primary": "clicks_per_user",
        "guardrails": {"load_time_p75": 0.05, "active_days": 0.2, "first_page": 0.2},
        "metrics": [*METRICS, "checkout", "session_success_rate", "time_to_success"],
        "segments": ["country", "tier", {"metric": "page_views_per_user", "edges": [3]}],
        "covariates": ["tenure", "age", "seats"],
    },
    "triggered": EDGES | {"primary": "orders", "metrics": [], "trigger": "add_to_cart"},
    "moving_accounts": EDGES
    | {"primary": "orders", "metrics": ["conversion", "load_time_p75"], "unit": "account_id"}
    | {"phases": [{"start": "2026-03-09"}], "segments": ["industry"]},
    "switching": EDGES
    | {"primary": "order_value", "metrics": ["urls_seen", "load_time_p75"]}
    | {"switchback": {"by": "city", "minutes": 240, "washout_minutes": 20}},
}
CITIES = ["Zürich", AWKWARD]

HOUR, DAY = 3600, 86400
# By user: seconds from the start, an event name, and the page that a click names.
VISITS = {
    "gap": [(0, "page_view"), (1799.999999, "page_view"), (3599.999999, "page_view")],
    "midnight": [(DAY - 1, "page_view"), (DAY + 1, "click")],
    "bounce": [(10, "page_view"), (20, "click"), (49.999999, "page_view")],
    "stay": [(10, "page_view"), (20, "click"), (50, "page_view")],
    "tie": [(10, "page_view"), (10, "click"), (10, "add_to_cart"), (10, "purchase")],
    "straddle": [(-60, "page_view"), (0, "click"), (14 * DAY - 1, "search"), (14 * DAY, "click")],
    "window": [(48 * HOUR, "purchase"), (48 * HOUR + 0.000001, "purchase")],
    "orphan": [(5, "click", "lost"), (15 * DAY, "page_view")],
    # 02:30 on 8 March does not exist in New York, where the servers' clocks are.
    "clock_change": [(6 * DAY + 2.5 * HOUR, "page_view"), (6 * DAY + 3.1 * HOUR, "page_view")],
    "before_the_span": [(-400 * DAY, "page_view"), (60, "page_view")],
    "merged": [(0, "page_view"), (1500, "late"), (3000, "page_view")],
    AWKWARD: [(30, "page_view"), (40, AWKWARD)],
}


def definitions(**sources):
    document = yaml.safe_load((PACKAGE_DIR / "starters" / "demo.yml").read_text())
    for experiment in document["experiments"].values():
        for part in (experiment, *experiment.get("phases", ())):
            part["start"] = str(part["start"])
    document["metrics"] |= METRICS
    document["experiments"] |= EXPERIMENTS
    document.setdefault("settings", {})["exclude_users"] = "is_employee"
    sources["refunds"] |= {"columns": {"occurred_at": "Refunded At"}, "timezone": "Europe/Berlin"}
    return document | {"sources": sources}


def tables():
    """Every row, late ones included."""
    with TemporaryDirectory() as folder:
        write_demo(folder)
        demo = [pq.read_table(f"{folder}/{name}.parquet") for name in ("events", "assignments")]
    planted = Experiment(AWKWARD, {"007": Treatment(clicks=1.3)}, VARIANTS)
    shop = simulate_shop(900, [planted], shop=Shop(visits_per_day=0.1), seed=1, id_prefix="e-")
    rng, count = np.random.default_rng(0), len(shop.assignments)
    assigned = _with(
        shop.assignments,
        country=rng.choice(np.array(["", "Zürich", AWKWARD, None]), count),
        age=pa.array(rng.integers(18, 70, count), mask=rng.random(count) < 0.1),
    )
    events = _stack(demo[0], shop.events, _edge_events())
    # A type with a zone, which engines would show on their own clocks.
    instants = events["occurred_at"].cast(pa.timestamp("us", "UTC"))
    refunds = _refunds(rng, assigned["user_id"].to_pylist())
    users = _users(rng, assigned["user_id"].to_pylist()[50:])
    accounts = [f"{AWKWARD} {number}" for number in range(90)]
    return {
        "events": _with(events, occurred_at=instants, city=rng.choice(CITIES, len(events))),
        "assignments": _stack(
            demo[1],
            assigned,
            _with(assigned, experiment_id=["triggered"] * count),
            _edge_users(),
            _without_users(rng, accounts),
        ),
        "refunds": refunds,
        "users": _with(users, account_id=rng.choice(accounts, len(users))),
        "accounts": pa.table({"account_id": accounts, "industry": ["oil", "art"] * 45}),
    }


def _without_users(rng, accounts):
    """Accounts, of which a ramp moves some, and time slots."""
    rows = [("moving_accounts", account, None, 3 * n) for n, account in enumerate(accounts)]
    rows += [("moving_accounts", account, None, 200) for account in accounts[:8]]
    rows += [("switching", None, city, hour) for city in CITIES for hour in range(0, 336, 4)]
    return pa.Table.from_pylist(
        [
            {"experiment_id": name, "account_id": account, "city": city}
            | {"assigned_at": START + timedelta(hours=hours), "variant": rng.choice(list(VARIANTS))}
            for name, account, city, hours in rows
        ]
    )


def without_late_events(everything):
    """Before some arrive: one that joins two sessions, and a twentieth of the others."""
    events = everything["events"]
    is_late = np.random.default_rng(1).random(len(events)) < 0.05
    is_late |= pc.equal(events["event_name"], "late").to_numpy()
    return everything | {"events": events.filter(~is_late)}


def _edge_events():
    rows = [
        {
            "event_id": f"{user}-{number}",
            "user_id": user,
            "occurred_at": START + timedelta(seconds=seconds),
            "received_at": START + timedelta(seconds=seconds + 1),
            "event_name": name,
            "page_view_id": page[0] if page else None,
            "page_url": "/",
            "value": 19.99 if name == "purchase" else None,
            "load_time_ms": 250.0 if name == "page_view" else None,
        }
        for user, visit in VISITS.items()
        for number, (seconds, name, *page) in enumerate(visit)
    ]
    first = rows[0]
    rows += [
        first,
        first | {"received_at": START + timedelta(days=1), "load_time_ms": 9000.0},
        first | {"event_id": "nobody", "user_id": None},
        first | {"event_id": "timeless", "occurred_at": None},
        first | {"event_id": "not a number", "value": float("nan")},
    ]
    return pa.Table.from_pylist(rows)


def _edge_users():
    rows = [(user, "no", 0) for user in VISITS]
    rows += [("early", "no", -2 * DAY), ("early", "007", -DAY), ("too_late", "no", 14 * DAY)]
    rows += [("both", "no", 5), ("both", "007", 6), ("twice", "no", 5), ("twice", "no", 6)]
    rows += [("stranger", "unplanned", 5)]
    return pa.Table.from_pylist(
        [
            {"experiment_id": AWKWARD, "user_id": user, "variant": variant}
            | {"assigned_at": START + timedelta(seconds=seconds)}
            for user, variant, seconds in rows
        ]
    )


def _refunds(rng, users, count=600):
    """Times as text, in three spellings, and amounts as decimals."""
    times = [START + timedelta(hours=hours) for hours in rng.uniform(-200, 330, count)]
    zones = rng.choice(["", "Z", "+05:30"], count)
    return pa.table(
        {
            "user_id": rng.choice(users, count),
            "Refunded At": [f"{t:%Y-%m-%dT%H:%M:%S}{z}" for t, z in zip(times, zones, strict=True)],
            "amount": pa.array(rng.integers(100, 9000, count) / 100).cast(pa.decimal128(9, 2)),
            "is_approved": rng.random(count) < 0.8,
        }
    )


def _users(rng, users):
    return pa.table(
        {
            "user_id": users,
            "tier": rng.choice(np.array(["free", "pro", None]), len(users)),
            "seats": rng.integers(1, 20, len(users)),
            "is_employee": pa.array(
                rng.random(len(users)) < 0.03, mask=rng.random(len(users)) < 0.1
            ),
        }
    )


def _with(table, **columns):
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def _stack(*parts):
    return pa.concat_tables(parts, promote_options="default")
