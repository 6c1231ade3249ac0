"""The stopping rule and shrinkage, against published boundaries and simulated scores."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from testbed import looks
from twyman.stats.shrinkage import shrink
from twyman.stats.spending import Gate, Rule, Spender, passing_scores
from twyman.stats.stagewise import Stagewise

RULE = Rule.of(0.05, 0.8, 2, 0.1, 7, 28)
DAYS = np.arange(7, 29)
EVEN = [(day, RULE.planned_information * day / 28) for day in DAYS]


def obrien_fleming(share):
    return 2 * stats.norm.sf(stats.norm.isf(0.0125) / math.sqrt(share))


def scores(informations, effect, runs):
    steps = np.diff(informations, prepend=0)
    noise = np.random.default_rng(5).normal(effect * steps, np.sqrt(steps), (runs, len(steps)))
    return noise.cumsum(axis=1) / np.sqrt(informations)


def outcomes(gates, paths):
    """Each path's last look, and whether it won there."""
    *_, low, high = np.array(gates).T
    is_out = (paths < low) | (paths >= high)
    last = np.where(is_out.any(axis=1), is_out.argmax(axis=1), len(gates) - 1)
    return last, paths[np.arange(len(paths)), last] >= high[last]


def estimates(gates, paths, rank):
    """The median and the interval. Outcomes are ranked, so those at a few ranks stand for all."""
    last, won = outcomes(gates, paths)
    final = paths[np.arange(len(paths)), last]
    ranked = np.lexsort((final, np.where(won, len(gates) - last, last - len(gates))))
    run = ranked[int(rank * len(ranked))]
    found = Stagewise(gates[: last[run]], gates[last[run]], final[run])
    return np.array([found.median, *found.interval(0.05)]) / math.sqrt(gates[last[run]].information)


@pytest.fixture(scope="module")
def log_and_paces():
    return looks.simulated_log(2, 2, users=5000), looks.paces()


@pytest.mark.parametrize(
    ("spent", "published"),
    [
        (obrien_fleming, [4.8769, 3.3569, 2.6803, 2.2898, 2.0310]),  # R's ldbounds
        (obrien_fleming, [4.33263, 2.96333, 2.35902, 2.01409]),  # SAS
        (lambda share: 0.025 * share, [2.5758, 2.4919, 2.4108, 2.3391, 2.2754]),  # ldbounds
    ],
)
def test_the_published_boundaries(spent, published):
    spender, shares = Spender(), np.arange(1, len(published) + 1) / len(published)
    assert [spender.spend(t, spent(t)) for t in shares] == approx(published, abs=3e-4)


@pytest.mark.parametrize(("effect", "wins", "length"), [(0, 0.021, 0.50), (0.1, 0.8, 0.72)])
def test_the_plan_has_its_error_rates_and_lengths(effect, wins, length):
    paths = scores([information for _, information in EVEN], effect, 200_000)
    last, won = outcomes(list(RULE.gates(EVEN)), paths)
    assert won.mean() == approx(wins, abs=0.002)
    assert DAYS[last].mean() / 28 * RULE.inflation == approx(length, abs=0.01)
    assert RULE.expected(EVEN, effect) == approx((DAYS[last].mean(), won.mean()), rel=0.02)


@pytest.mark.parametrize("mde", [None, 0.01, 0.1, 0.15, 1.0])
def test_alpha_is_spent_whole_however_wrong_the_plan_and_with_futility_ignored(mde):
    informations = 900 * (DAYS / 28) ** 0.4
    gates = RULE._replace(mde=mde, pace=0).gates(zip(DAYS, informations, strict=True))
    gates = [gate._replace(low=-math.inf) for gate in gates]
    assert outcomes(gates, scores(informations, 0, 200_000))[1].mean() == approx(0.025, abs=0.001)


def test_a_look_with_less_information_counts_only_if_it_is_the_last():
    first, fallen, last = RULE._replace(pace=0).gates([(7, 300), (8, 200), (28, 250)])
    assert (fallen.low, fallen.high) == (-math.inf, math.inf)
    assert stats.norm.sf([first.high, last.high]).sum() == approx(0.025)


def test_a_guardrail_at_its_margin_passes_at_some_look_as_often_as_alpha():
    limits = list(passing_scores(zip(DAYS / 28, DAYS, strict=True), 0.05))
    assert (scores(DAYS, 0, 200_000) > limits).any(axis=1).mean() == approx(0.05, abs=0.0015)


@pytest.mark.parametrize("effect", [0, 0.1])
def test_the_estimate_after_a_stop_is_median_unbiased_and_its_interval_covers(effect):
    gates = list(RULE.gates(EVEN))
    paths = scores([gate.information for gate in gates], effect, 200_000)
    assert estimates(gates, paths, 0.5)[0] == approx(effect, abs=0.001)
    assert estimates(gates, paths, 0.025)[2] == approx(effect, abs=0.002)
    assert estimates(gates, paths, 0.975)[1] < effect + 0.002
    # The lower end does not count on futile stops, so it is exact for a team that ignores them.
    gates = [gate._replace(low=-math.inf) for gate in gates]
    assert estimates(gates, paths, 0.975)[1] == approx(effect, abs=0.002)


@pytest.mark.parametrize("metric", looks.METRICS)
def test_the_error_rates_hold_for_each_kind_of_metric(metric, log_and_paces):
    log, paces = log_and_paces
    found = looks.Scores.of(log, metric, runs=50_000)
    assert 0.013 < found.false_wins(paces[metric]) < 0.027
    assert found.power(paces[metric]) > 0.77
    assert (found.false_wins(1) > 0.028) == (paces[metric] > 1)


def test_turnover_holds_the_error_where_most_users_convert(log_and_paces):
    found = looks.Scores.of(log_and_paces[0], looks.EVER, runs=50_000)
    assert 0.013 < found.false_wins(1) < 0.027
    assert found._replace(turnovers=np.ones(len(DAYS))).false_wins(1) > 0.04


@pytest.mark.parametrize("pace", [1, 4])
def test_an_interval_covers_on_either_clock(pace):
    gates, effect = list(RULE._replace(pace=4).gates(EVEN)), 0.1
    means = effect * np.sqrt([gate.information for gate in gates])
    paths = means + scores(DAYS.astype(float) ** pace, 0, 100_000)
    assert estimates(gates, paths, 0.975)[1] < effect < estimates(gates, paths, 0.025)[2] + 0.002
    assert estimates(gates, paths, 0.5)[0] == approx(effect, abs=0.01)


@pytest.mark.parametrize("pace", [1, 4])
def test_the_p_value_on_a_boundary_is_the_alpha_spent(pace):
    rule = RULE._replace(pace=pace)
    gates = list(rule.gates((day, rule.planned_information * day / 28) for day in DAYS))
    for look in (0, 7, 21):
        found = Stagewise(gates[:look], gates[look], gates[look].high)
        assert found.p_value == approx(0.05 * (DAYS[look] / 28) ** 1.5, rel=1e-4)


@pytest.mark.parametrize("score", [-40, -9, 0, 9, 40])
def test_a_wild_score_has_an_ordered_interval(score):
    found = Stagewise([Gate(1, 1, 0.3, -0.5, 3), Gate(2, 4, 0.6, 0.5, 2.6)], Gate(3, 9, 1), score)
    low, high = found.interval(0.05)
    assert low < found.median < high


def test_shrunk_winners_add_up_to_their_true_lifts():
    rng = np.random.default_rng(2)
    truths, errors = 0.005 * rng.standard_t(3, 3000), rng.uniform(0.005, 0.02, 3000)
    lifts = rng.normal(truths, errors)
    shrunk, won = shrink(lifts, errors), lifts > 1.96 * errors
    assert lifts[won].sum() > 1.6 * truths[won].sum()
    assert shrunk[won].sum() == approx(truths[won].sum(), rel=0.15)
    assert ((shrunk - truths) ** 2).mean() < 0.4 * ((lifts - truths) ** 2).mean()
