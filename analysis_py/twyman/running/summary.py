"""How a run ended, for orchestrators: its exit status and summary.json."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twyman.errors import InputError, did_you_mean
from twyman.running.files import replacing

if TYPE_CHECKING:
    import pyarrow as pa

EXIT_STATUSES = {"done": 0, "failed": 1, "bad_input": 2, "flagged": 3}
DECISIONS = (
    *("roll_back", "untrustworthy", "keep_running", "ship", "do_not_ship", "inconclusive"),
    *("advance", "hold"),  # of rollouts, which can also roll_back
    "metric_error",  # flagged under any --fail-on, so this asks for nothing else
)
Row = dict[str, Any]


def parse_decisions(listed: str) -> set[str]:
    """A misspelt name would never match, and so would let every run pass."""
    names = [name.strip() for name in listed.split(",")]
    for name in names:
        if name not in DECISIONS:
            hint = did_you_mean(name, DECISIONS)
            raise InputError(f"--fail-on: '{name}' is not a decision. {hint}")
    return set(names)


def failure_status(error: BaseException) -> str:
    return "bad_input" if isinstance(error, InputError) else "failed"


@dataclass
class Summary:
    status: str = "running"  # which is all that a killed run leaves
    exit_status: int | None = None
    error: str | None = None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: float | None = None
    is_published: bool = False
    run: Row | None = None
    decisions: list[Row] = field(default_factory=list)
    rollouts: list[Row] = field(default_factory=list)
    alerts: list[Row] = field(default_factory=list)
    flagged: list[Row] = field(default_factory=list)
    changes: list[Row] = field(default_factory=list)
    notification: str | None = None

    def record(self, tables: Mapping[str, "pa.Table"], fail_on: Collection[str]) -> None:
        """Takes in the tables that the run has published."""

        def rows(name: str) -> list[Row]:
            return sorted(tables[f"experiment_{name}"].to_pylist(), key=str)

        self.is_published = True
        latest = max(rows("runs"), key=lambda row: row["run_id"])
        self.run = {name: value for name, value in latest.items() if name != "definitions"}
        self.decisions = rows("decisions")
        self.rollouts = [row for row in rows("rollouts") if row["is_current"]]
        self.alerts = [row for row in rows("checks") if row["status"] == "alert"]
        self.flagged = [r for r in self.decisions + self.rollouts if r["decision"] in fail_on]
        if fail_on:
            failed = [row for row in self.alerts if row.get("check_name") == "metric_error"]
            self.flagged += [row | {"decision": "metric_error"} for row in failed]

    def end(self, error: BaseException | None = None) -> None:
        self.status = failure_status(error) if error else "flagged" if self.flagged else "done"
        self.exit_status = EXIT_STATUSES[self.status]
        self.error = str(error) if error else None
        self.seconds = round((datetime.now(UTC) - self.started_at).total_seconds(), 1)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, default=_in_utc)

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(self.to_json() + "\n")


def _in_utc(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
