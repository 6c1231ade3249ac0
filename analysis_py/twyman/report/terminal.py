"""The scorecard that ends a run."""

from pathlib import Path

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from twyman.checks.wording import counted
from twyman.report.calls import calls
from twyman.report.prose import finding, plain
from twyman.report.readings import read_result
from twyman.report.results import Experiment, Results, Row, grouped
from twyman.report.wording import headcount, label, one_line, progress

_IN_FULL, _IN_BRIEF, _OTHER_ALERTS, _PLANS, _ROWS = 6, 15, 3, 3, 8
_USED_DESPITE = {
    "used_but_identical": "Repeats that count, for want of an event_id",
    "used_in_part": "Used without a value that could not be read",
}
_STYLES = {
    "ship": "green",
    "better": "green",
    "roll_back": "red",
    "do_not_ship": "red",
    "worse": "red",
    "untrustworthy": "yellow",
    "fading": "yellow",
    "keep_running": "blue",
    "untrusted": "dim",
    "missing": "dim",
}


def _reason(row: Row) -> str:
    example = f" (such as {str(row.example)[:40]})" if row.outcome.startswith("unknown_") else ""
    return f"{row.row_count:,} {label(row.outcome).lower()}{example}"


def _kind(check: Row) -> str:
    """The name to look up in the manual, but a fall is not too good: that has its setting's."""
    return check.check_name.replace("too_good_to_be_true", "surprising_lift")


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
            self._say(f"Plan {plan.plan_name}: {plain(plan.message, results)}")
        for source, rows in grouped(results.set_aside, lambda row: row.source_name).items():
            self._say(f"Rows set aside from {source}: {', '.join(map(_reason, rows))}.")
        for row in results.inputs:
            if flaw := _USED_DESPITE.get(row.outcome):
                self._say(f"{flaw}: {counted(row.row_count, 'row')} of {row.source_name}.")
        self.console.print(self._text(f"Report: {report}", "bold"), soft_wrap=True)

    def _in_full(self, experiment: Experiment) -> None:
        overview = experiment.overview
        facts = f"  {progress(overview)}, {headcount(overview)}"
        facts += f", split {overview.phases}" if overview.phases else ""
        self.console.print()
        self.console.print(self._text(experiment.name, "bold") + self._text(facts, "dim"))
        for call in calls(experiment):
            subject = f" {call.variant}" if experiment.has_many_variants else ""
            words = " ".join([call.reason, *call.figures, f"Next: {call.next_step}"])
            self._indent(self._call(call.state) + self._text(f"{subject}: {words}"))
        if (stage := experiment.stage) and stage.decision:
            is_said = any(stage.evidence in row.reason for row in experiment.decisions)
            state = f"Rollout: {label(stage.stage)}, {label(stage.decision).lower()}."
            evidence = "" if is_said else plain(stage.evidence, experiment)
            self._indent(self._text(f"{state} {evidence}"))
        self._findings(experiment)
        self._lifts(experiment)

    def _findings(self, experiment: Experiment) -> None:
        """All that bear on a decision. Of other alerts, one of a kind: a fault can raise many."""
        kinds = grouped(experiment.other_alerts, lambda alert: alert.check_name)
        others = [alike[0] for alike in kinds.values()][:_OTHER_ALERTS]
        for check in experiment.bearing + others:
            style = "yellow" if check.status == "alert" else "dim"
            name = self._text(f"{label(check.status)} ({_kind(check)}): ", style)
            self._indent(name + self._text(finding(check, experiment).alone))
        self._more(len(experiment.other_alerts) - len(others), "more alert")

    def _lifts(self, experiment: Experiment) -> None:
        """The primary metric and guardrails, then whichever other metrics moved."""
        rows = sorted(
            experiment.deciding, key=lambda row: row.role == "secondary" and not row.is_significant
        )
        shown = rows[: max(_ROWS, len(experiment.key_results))]
        verdicts = {(row.metric, row.variant): f": {row.verdict}" for row in experiment.guardrails}
        if not rows:
            return
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column("Metric", overflow="fold")
        table.add_column("Lift", justify="right", no_wrap=True)
        interval = experiment.interval_name.replace("confidence ", "").capitalize()
        table.add_column(interval, no_wrap=True)
        table.add_column("Reading", no_wrap=True)
        for row in shown:
            reading, name = read_result(row, experiment), experiment.metric(row.metric).label
            name += f": {row.variant}" if experiment.has_many_variants else ""
            verdict = verdicts.get((row.metric, row.variant), "")
            role = "" if row.role == "secondary" else f" ({row.role}{verdict})"
            style = _STYLES.get(reading.tone, "")
            cells = reading.change, reading.interval, reading.verdict.lower()
            table.add_row(
                self._text(name) + self._text(role, "dim"), *(self._text(c, style) for c in cells)
            )
        self.console.print()
        self._indent(table)
        self._more(len(rows) - len(shown), "more result")

    def _in_brief(self, experiments: list[Experiment]) -> None:
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column("Experiment", overflow="fold")
        table.add_column("Decision", no_wrap=True)
        table.add_column("Why", overflow="fold")
        for experiment in experiments[:_IN_BRIEF]:
            kinds = ", ".join(dict.fromkeys(map(_kind, experiment.bearing + experiment.alerts)))
            sealed = " (sealed)" if experiment.overview.is_sealed else ""
            for call in calls(experiment):
                variant = f": {call.variant}" if experiment.has_many_variants else ""
                lift = (
                    f" Lift {call.lift.change}, {call.lift.verdict.lower()}." if call.lift else ""
                )
                cause = f" {call.cause}" if call.state == "untrustworthy" else ""
                table.add_row(
                    self._text(experiment.name + variant + sealed),
                    self._call(call.state),
                    self._text(call.reason + cause + lift)
                    + self._text(kinds and f" See {kinds}.", "yellow"),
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
