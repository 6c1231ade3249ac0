"""Does the primary metric's lift depend on the user's variant in another experiment?"""

from twyman.analysis.comparisons import Comparison, attempt
from twyman.analysis.evidence import Evidence
from twyman.checks.families import headlines, run_family
from twyman.checks.rows import Reading, Readings, Subject, skipped
from twyman.checks.spread import Spread
from twyman.stats.contrasts import LEAST_ACTIVE_USERS
from twyman.stats.effect import Effect
from twyman.stats.means import mean_effect
from twyman.summaries.fold import nearest_neighbours


def interaction(evidence: Evidence) -> Readings:
    """A row's `segment` names the other experiment."""
    primaries = headlines(evidence, "primary")
    if not primaries:
        return skipped("the experiment has no primary metric")
    if any(comparison.estimand.level for comparison in primaries.values()):
        return skipped("the primary metric is a quantile")
    known = evidence.everyone.request.neighbours
    keys = {known[key][0]: key for key in sorted(nearest_neighbours(evidence.everyone.summaries))}
    if not keys:
        return skipped("no other experiment has the same users at the same time")

    def test(subject: Subject) -> Spread:
        comparison, key = primaries[subject._replace(segment=None)], keys[subject.segment or ""]
        effects = [(name, _effect(comparison, key, n)) for n, name in enumerate(known[key][1])]
        return Spread.of([(name, effect) for name, effect in effects if effect])

    def read(subject: Subject, spread: Spread, is_significant: bool) -> Reading:
        return spread.reading(
            f"Across the variants of the experiment {subject.segment}, the lift of "
            f"{subject.metric} in {subject.variant}",
            "What this change does depends on that one: decide the two together.",
            is_significant,
        )

    subjects = [s._replace(segment=neighbour) for s in primaries for neighbour in keys]
    return run_family(evidence, "interaction", subjects, test, read)


def _effect(comparison: Comparison, neighbour: int, their_variant: int) -> Effect | None:
    cohort, outcomes = comparison.cohort, len(comparison.estimand.outcomes)
    keys = (("beside", neighbour, their_variant, key) for key in (0, comparison.variant_key))
    found = list(map(cohort.summaries.get, keys))
    active = cohort.estimating(found, [outcomes], 0, False)
    if min(round(arm.users * arm.mean[0]) for arm in active) < LEAST_ACTIVE_USERS:
        return None
    arms = cohort.estimating(found, range(outcomes), 0, outcomes == 2)
    effect = attempt(lambda: mean_effect(arms, ratio=outcomes == 2))
    return effect if isinstance(effect, Effect) else None
