"""The scorecard that ends a run."""

from pathlib import Path

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from twyman.checks.wording import counted
from twyman.report.readings import read_result
from twyman.report.results import Experiment, Results, Row, grouped
from twyman.report.wording import label, one_line, progress

_IN_FULL, _IN_BRIEF, _ALERTS, _NOTES, _PLANS, _ROWS = 5, 15, 3, 2, 3, 8
_STYLES = {
    "ship": "green",
    "better": "green",
    "roll_back": "red",
    "do_not_ship": "red",
    "worse": "red",
    "untrustworthy": "yellow",
    "keep_running": "blue",
    "untrusted": "dim",
    "missing": "dim",
}


def _reason(row: Row) -> str:
    example = f" (such as {str(row.example)[:40]})" if row.outcome.startswith("unknown_") else ""
    return f"{row.row_count:,} {label(row.outcome).lower()}{example}"


class Scorecard:
    """Users' text reaches the console only through `_text`, so it is never markup."""

    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console()

    def show(self, results: Results, report: Path) -> None:
        experiments = results.experiments
        in_full = len(experiments) if len(experiments) <= _IN_FULL else 2
        for experiment in experiments[:in_full]:
            self._in_full(experiment)
        if rest := experiments[in_full:]:
            self._in_brief(rest)
        self.console.print()
        if len(experiments) > 1 and results.tally:
            tally = ", ".join(f"{n} {label(name).lower()}" for name, n in results.tally.items())
            self._say(f"{counted(len(experiments), 'experiment')}: {tally}.")
        for plan in results.plans[:_PLANS]:
            self._say(f"Plan {plan.plan_name}: {plan.message}")
        for source, rows in grouped(results.set_aside, lambda row: row.source_name).items():
            self._say(f"Rows set aside from {source}: {', '.join(map(_reason, rows))}.")
        for row in results.inputs:
            if row.outcome == "used_but_identical":
                rows_counted = f"{counted(row.row_count, 'row')} of {row.source_name}"
                self._say(f"Repeats that count, for want of an event_id: {rows_counted}.")
        self.console.print(self._text(f"Report: {report}", "bold"), soft_wrap=True)

    def _in_full(self, experiment: Experiment) -> None:
        overview = experiment.overview
        facts = f"  {progress(overview)}, {counted(overview.users, 'user')}"
        self.console.print()
        self.console.print(self._text(experiment.name, "bold") + self._text(facts, "dim"))
        for row in experiment.decisions:
            subject = f" {row.variant}" if experiment.has_many_variants else ""
            reason = self._text(f"{subject}: {experiment.gist(row)}")
            self._indent(self._call(row.decision) + reason)
        if (stage := experiment.stage) and stage.decision:
            evidence = "" if experiment.is_quoted(stage.evidence) else stage.evidence
            state = f"Rollout: {label(stage.stage)}, {label(stage.decision).lower()}."
            self._indent(self._text(f"{state} {evidence}"))
        self._alerts(experiment)
        self._lifts(experiment)

    def _alerts(self, experiment: Experiment) -> None:
        """One of each kind, since a single fault can raise the same alert on every metric."""
        kinds = grouped(experiment.alerts, lambda alert: alert.check_name)
        alerts = [alike[0] for alike in kinds.values()][:_ALERTS]
        notes = [check for check in experiment.quoted if check.status == "note"][:_NOTES]
        for check in alerts + notes:
            style = "yellow" if check.status == "alert" else "dim"
            name = self._text(f"{label(check.status)} ({check.check_name}): ", style)
            self._indent(name + self._text(check.message))
        self._more(len(experiment.alerts) - len(alerts), "more alert")

    def _lifts(self, experiment: Experiment) -> None:
        """The primary metric and guardrails, then whichever other metrics moved."""
        rows = sorted(
            experiment.deciding, key=lambda row: row.role == "secondary" and not row.is_significant
        )
        verdicts = {(row.metric, row.variant): f": {row.verdict}" for row in experiment.guardrails}
        if not rows:
            return
        interval = "Interval" if experiment.overview.is_complete else "Sequential interval"
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column("Metric", overflow="fold")
        table.add_column("Lift", justify="right", no_wrap=True)
        table.add_column(interval, no_wrap=True)
        table.add_column("Reading", no_wrap=True)
        for row in rows[:_ROWS]:
            reading = read_result(row, experiment)
            name = f"{row.metric}: {row.variant}" if experiment.has_many_variants else row.metric
            verdict = verdicts.get((row.metric, row.variant), "") if row.is_trusted else ""
            role = "" if row.role == "secondary" else f" ({row.role}{verdict})"
            style = _STYLES.get(reading.tone, "")
            cells = reading.change, reading.interval, reading.verdict.lower()
            table.add_row(
                self._text(name) + self._text(role, "dim"), *(self._text(c, style) for c in cells)
            )
        self.console.print()
        self._indent(table)
        self._more(len(rows) - _ROWS, "more result")

    def _in_brief(self, experiments: list[Experiment]) -> None:
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column("Experiment", overflow="fold")
        for heading in ("Decision", "Primary lift", "Alerts"):
            table.add_column(heading, no_wrap=True)
        for experiment in experiments[:_IN_BRIEF]:
            lifts = {
                row.variant: read_result(row, experiment)
                for row in experiment.key_results
                if row.role == "primary"
            }
            for row in experiment.decisions:
                variant = f": {row.variant}" if experiment.has_many_variants else ""
                lift = lifts.get(row.variant)
                table.add_row(
                    self._text(experiment.name + variant),
                    self._call(row.decision),
                    self._text(f"{lift.change} {lift.verdict.lower()}".strip() if lift else ""),
                    self._text(str(len(experiment.alerts) or ""), "yellow"),
                )
        self.console.print()
        self.console.print(table)
        self._more(len(experiments) - _IN_BRIEF, "more experiment")

    def _call(self, decision: str) -> Text:
        return Text.assemble((label(decision).upper(), f"bold {_STYLES.get(decision, '')}"))

    def _more(self, count: int, noun: str) -> None:
        if count > 0:
            self._indent(self._text(f"and {counted(count, noun)} in the report", "dim"))

    def _say(self, words: str) -> None:
        self.console.print(self._text(words))

    def _indent(self, renderable: RenderableType) -> None:
        self.console.print(Padding.indent(renderable, 2))

    def _text(self, words: str, style: str = "") -> Text:
        encoding = self.console.encoding
        return Text.assemble((one_line(words).encode(encoding, "replace").decode(encoding), style))
