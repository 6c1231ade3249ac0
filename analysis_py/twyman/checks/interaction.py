"""Does the primary metric's lift depend on the user's variant in another experiment?"""

from collections import defaultdict

import numpy as np

from twyman.analysis.aggregates import Columns, Terms
from twyman.analysis.comparisons import Comparison, attempt
from twyman.analysis.evidence import Evidence
from twyman.checks.families import headlines, run_family
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.spread import Spread
from twyman.plan.diagnostics import INTERACTION_TERMS, OUTCOME_VARIABLES
from twyman.stats.contrasts import LEAST_ACTIVE_USERS
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect

_TERMS = Terms(INTERACTION_TERMS)
# For each variant of the other experiment, the row of each of ours.
Cells = dict[str, dict[int, int]]


def interaction(evidence: Evidence) -> Readings:
    """A row's `segment` names the other experiment."""
    primaries = headlines(evidence, "primary")
    if not primaries:
        return skipped("the experiment has no primary metric")
    if any(comparison.estimand.level for comparison in primaries.values()):
        return skipped("the primary metric is a quantile")
    rows = evidence.aggregates.group("interaction_moments", analysis_key=evidence.analysis.key)
    if rows is None:
        return skipped("no other experiment has the same users at the same time")
    neighbours: dict[str | None, Cells] = defaultdict(lambda: defaultdict(dict))
    for row in np.lexsort((rows["neighbour_variant_key"], rows["neighbour_key"])).tolist():
        cells = neighbours[rows["neighbour"][row]]
        cells[rows["neighbour_variant"][row]][int(rows["variant_key"][row])] = row

    def test(subject: Subject) -> Spread:
        comparison = primaries[subject._replace(segment=None)]
        effects = [
            (name, _effect(comparison, rows, cell))
            for name, cell in neighbours[subject.segment].items()
        ]
        return Spread.of([(name, effect) for name, effect in effects if effect])

    def read(subject: Subject, spread: Spread, is_significant: bool) -> Reading:
        return spread.reading(
            f"Across the variants of the experiment {subject.segment}, the lift of "
            f"{subject.metric} in {subject.variant}",
            "What this change does depends on that one: decide the two together.",
            is_significant,
        )

    subjects = [s._replace(segment=neighbour) for s in primaries for neighbour in neighbours]
    return run_family(evidence, "interaction", subjects, test, read)


def _effect(comparison: Comparison, rows: Columns, cell: dict[int, int]) -> Effect | None:
    outcomes, arms = comparison.estimand.outcomes, []
    for key in (0, comparison.variant_key):
        if key not in cell or rows["active_users"][cell[key]] < LEAST_ACTIVE_USERS:
            return None
        centres = [comparison.cohort.arms[key].centres[variable] for variable in outcomes]
        variables = OUTCOME_VARIABLES[: len(outcomes)]
        arms.append(_TERMS.moments(rows["sums"][cell[key]], None, variables, shift=centres))
    effect = attempt(lambda: mean_effect(arms, ratio=len(outcomes) == 2))
    return effect if isinstance(effect, Effect) else None
