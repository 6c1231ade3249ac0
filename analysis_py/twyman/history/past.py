"""One experiment's past, as `twyman_reuse` found it, and what this run must say about it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.evidence import Evidence
from twyman.checks.rows import CheckRow, Status
from twyman.checks.wording import listed, quotation
from twyman.decisions.rows import DecisionRow
from twyman.history.commitments import (
    changes,
    commitments,
    committed_tuning,
    rules_out_one_look,
    signature_of,
)
from twyman.history.losses import Loss, what_went
from twyman.plan.clock import from_micros
from twyman.plan.model import Analysis, Plan
from twyman.plan.reuse import comparisons, metrics_read


@dataclass(frozen=True)
class Past:
    plan: Plan
    stages: list[Analysis]
    losses: list[Loss]

    experiment_id: str
    computed_in_run: int | None  # null if this run computes it
    computed_us: int | None  # the `as_of` of its stored result
    entry_signature: str
    stored_entry_signature: str
    metric_signatures: str | None
    conclusions: str | None
    commitments: str | None
    first_commitments: str | None
    is_final: bool
    is_sealed: bool

    @property
    def stands(self) -> bool:
        """Whether this run shows the stored result."""
        return self.computed_in_run is not None

    @property
    def is_edited(self) -> bool:
        return self.entry_signature != self.stored_entry_signature

    @cached_property
    def current_signatures(self) -> dict[str, str]:
        metrics = metrics_read(self.plan.definitions, self.stages)
        return {name: signature_of(metric) for name, metric in metrics.items()}

    @cached_property
    def shown_commitments(self) -> str | None:
        """The plan behind the result that this run shows, once it has started."""
        last = self.stages[-1]
        if self.stands:
            return self.commitments
        if last.experiment.start and last.starts_us < self.plan.as_of_us:
            return json.dumps(commitments(self.plan.definitions, last))
        return None

    @cached_property
    def plan_changes(self) -> dict[str, str]:
        first, now = self.first_commitments or "{}", self.shown_commitments or "{}"
        return changes(json.loads(first), json.loads(now))

    def with_first_plan(self, evidence: Evidence) -> Evidence:
        """Tells the evidence if its length or test was chosen with the data in sight."""
        is_last = evidence.analysis.key == self.stages[-1].key
        if not (is_last and rules_out_one_look(self.plan_changes)):
            return evidence
        tuning = committed_tuning(json.loads(self.first_commitments or "{}"))
        return replace(evidence, is_replanned=True, first_tuning=tuning)

    def checks(self) -> list[CheckRow]:
        """Findings that hold for this run alone."""
        return [*self._plan_changed(), *self._data_loss(), *self._outdated_metrics()]

    def with_plan_changes(self, decision: DecisionRow) -> DecisionRow:
        """A decision that this run has computed, as it is stored."""
        quotes = [quotation(check) for check in self._plan_changed()]
        return replace(decision, reason=" ".join([decision.reason, *quotes]))

    def with_losses(self, decision: DecisionRow) -> DecisionRow:
        """Any decision, as this run shows it. Harm that was proven stays proven."""
        for alert in (check for check in self._data_loss() if check.status == "alert"):
            if not self.is_final and decision.decision != "roll_back":
                return replace(decision, decision="untrustworthy", reason=quotation(alert))
            return replace(decision, reason=f"{decision.reason} {quotation(alert)}")
        return decision

    def unsealed(self, had: Sequence[DecisionRow]) -> CheckRow:
        cause = "an edit to its entry or to the sources" if self.is_edited else "a full refresh"
        decisions = listed([f"{row.decision} for {row.variant}" for row in had])
        return self._check(
            "sealed", "note", f"It was recomputed after {cause}. When sealed, it had {decisions}."
        )

    def _plan_changed(self) -> Iterator[CheckRow]:
        if not self.plan_changes:
            return
        message = f"Its plan changed after it started: {'; '.join(self.plan_changes.values())}."
        if rules_out_one_look(self.plan_changes):
            message += (
                " A plan chosen with the data in sight inflates false positives, so only the "
                "sequential test counts. Go back to the first plan, or run it again."
            )
        yield self._check("plan_changed", "note", message)

    def _data_loss(self) -> Iterator[CheckRow]:
        if not self.losses:
            return
        went = what_went(self.losses)
        if not self.stands:
            yield self._check("data_loss", "note", f"{went} The estimate does without them.")
            return
        edit = ", without the latest edit" if self.is_edited else ""
        message = (
            f"{went} This is its result as of {from_micros(self.computed_us or 0):%Y-%m-%d}{edit}. "
            "To compute it from what is left, run once with --accept-data-loss."
        )
        # Sources that keep only recent days drop old ones every night.
        is_routine = self.is_sealed or not any(loss.is_essential for loss in self.losses)
        is_quiet = is_routine and not self.is_edited
        yield self._check("data_loss", "note" if is_quiet else "alert", message)

    def _outdated_metrics(self) -> Iterator[CheckRow]:
        stored, now = json.loads(self.metric_signatures or "{}"), self.current_signatures
        edited = [name for name in stored if now.get(name, stored[name]) != stored[name]]
        if self.stands and edited:
            message = (
                f"The definition of {listed(edited)} has changed since this result was computed, "
                "and the result keeps the old one. --full-refresh recomputes it."
            )
            yield self._check("sealed", "note", message)

    def _check(self, name: str, status: Status, message: str) -> CheckRow:
        return CheckRow(self.experiment_id, name, status, message)


def read_pasts(plan: Plan, aggregates: Aggregates) -> dict[str, Past]:
    losses: dict[str, list[Loss]] = defaultdict(list)
    for row in aggregates.rows("lost_rows"):
        losses[row["experiment_id"]].append(Loss(**row))
    stored: dict[str, Any] = {row["experiment_id"]: row for row in aggregates.rows("reuse")}
    return {
        name: Past(plan, stages, losses[name], **stored[name])
        for name, stages in comparisons(plan).items()
    }
