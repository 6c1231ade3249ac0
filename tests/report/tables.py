"""Writes a results.duckdb by hand, with the columns that the dbt contracts promise."""

from datetime import date, datetime
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import yaml

CONTRACTS = Path(__file__).parents[2] / "models" / "results"
TYPES = {
    "string": pa.string(),
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "double": pa.float64(),
    "timestamp": pa.timestamp("us"),
}


@cache
def schemas():
    def arrow(column):
        return next(kind for word, kind in TYPES.items() if word in column["data_type"])

    found = {
        model["name"].removeprefix("experiment_"): pa.schema(
            (column["name"], arrow(column)) for column in model["columns"]
        )
        for path in CONTRACTS.glob("experiment_*.yml")
        for model in yaml.safe_load(path.read_text())["models"]
    }
    overview = found["overview"]
    flags = [name for name in ("is_sealed", "is_sequential") if name not in overview.names]
    return found | {"overview": pa.schema([*overview, *((name, pa.bool_()) for name in flags)])}


class Tables:
    """`experiment` starts an experiment, and the rows added after it belong to it."""

    def __init__(self):
        self.rows = {table: [] for table in schemas()}

    def add(self, table, **columns):
        assert set(columns) <= set(schemas()[table].names)
        self.rows[table].append({"experiment_id": getattr(self, "name", None)} | columns)
        return self

    def experiment(self, name, decision="ship", reason="It won.", variants=("b",), **overview):
        self.name = name
        for variant in variants:
            self.add("decisions", variant=variant, decision=decision, reason=reason)
        usual = {
            "control": "a",
            "started_at": datetime(2026, 3, 2),
            "ends_at": datetime(2026, 3, 16),
            "planned_days": 14,
            "elapsed_days": 14,
            "is_complete": True,
            "users": 2000,
            "alpha": 0.05,
            "is_trusted": True,
        }
        return self.add("overview", **usual | overview)

    def result(self, metric, lift=0.1, **columns):
        """Its interval is 4 points either side, and its sequential one 8."""
        usual = {
            "variant": "b",
            "role": "secondary",
            "aggregation": "user",
            "segment": "all",
            "segment_value": "all",
            "is_deciding": True,
            "better": "higher",
            "control_users": 1000,
            "variant_users": 1000,
            "is_trusted": True,
            "is_significant": False,
            "status": "ok",
        }
        if lift is not None:
            usual |= estimate(lift) | {"is_significant": abs(lift) > 0.04}
        return self.add("results", metric=metric, **usual | columns)

    def curves(self, metric, variant="b", days=5):
        keys = {"metric": metric, "variant": variant}
        by_day = keys | {"aggregation": "user", "role": "primary"}
        plain = {k: v for k, v in estimate(0.1).items() if not k.startswith("sequential")}
        for day in range(days):
            overall = {"segment": "all", "day": date(2026, 3, 2 + day)}
            self.add("daily", **by_day, **overall, **estimate(0.1 + day / 100))
            self.add("days_since_exposure", **by_day, **plain, days_since_exposure=day)
        for p in (0.25, 0.5, 0.75):
            ends = {"ci_low": 0, "ci_high": 2, "plain_low": -1, "plain_high": 3}
            values = {"control_value": len(metric) * 100 * p, "effect": 1, "plain_effect": 1.1}
            self.add("quantiles", **keys, **ends, **values, p=p, variant_value=600 * p)
        return self

    def funnel(self, metric, steps, variant="b"):
        self.result(metric, variant=variant)
        for index, step in enumerate(steps):
            row = {"metric": f"{metric}.{step}", "variant": variant, "is_deciding": False}
            self.result(**row, control_value=0.5 / (index + 1), variant_value=0.55 / (index + 1))
            if index:
                self.result(**row, aggregation="single", lift=0.0)
        return self

    def cause(self, population, measure="Share of new users in b"):
        """A fault on the last two of five days."""
        about = {"check_name": "sample_ratio", "measure": measure, "population": population}
        for day in range(5):
            shares = {
                "share": 0.2 if day > 2 else 0.5,
                "expected_share": 0.5,
                "share_elsewhere": 0.49,
            }
            self.add("causes", **about, **shares, day=date(2026, 3, 2 + day), is_affected=day > 2)
        return self

    def check(self, name, status, message, **subject):
        return self.add("checks", check_name=name, status=status, message=message, **subject)

    def arrow(self):
        return {
            f"experiment_{table}": pa.Table.from_pylist(rows, schemas()[table])
            for table, rows in self.rows.items()
        }

    def write(self, out, tables=None):
        out.mkdir(parents=True, exist_ok=True)
        (out / "results.duckdb").unlink(missing_ok=True)
        with duckdb.connect(out / "results.duckdb") as database:
            for name, typed in (tables or self.arrow()).items():
                database.from_arrow(typed).create(name)
        return out


def estimate(lift):
    columns = {"control_value": 2.0, "variant_value": 2 + 2 * lift, "effect": 2 * lift}
    for relative, absolute, reach in (
        ("lift", "ci", 0.04),
        ("sequential_lift", "sequential", 0.08),
    ):
        for end, value in (("low", lift - reach), ("high", lift + reach)):
            columns |= {f"{relative}_{end}": value, f"{absolute}_{end}": 2 * value}
    return columns | {"lift": lift}


def everything_named(text):
    """An experiment with every section, and `text` wherever users' text can stand."""
    other = f"{text}2"
    about = dict.fromkeys(["description", "control", "owner", "unit"], text) | {"units": 40}
    tables = Tables().experiment(
        text, reason=text, variants=[text], **about, tags=text.split(",")[0]
    )
    words = dict.fromkeys(["metric", "unit", "description", "definition"], text)
    tables.add("metrics", **words, label=f"{text} label")
    tables.result(text, role="primary", variant=text).curves(text, text)
    tables.result(text, role="primary", variant=other)
    tables.result(text, variant=text, segment=text, segment_value=text)
    tables.funnel(other, [text, other], text).cause(text, text)
    subject = {"metric": text, "variant": text, "message": text}
    tables.add("checks", **subject, check_name="novelty", segment=text, status="alert")
    tables.add("guardrails", **subject, margin=0.05, is_relative=True, harm=0.01, verdict="pass")
    return tables.add("inputs", source_name=text, outcome="duplicate", row_count=3, example=text)
