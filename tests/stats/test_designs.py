"""Clusters, phases and the search for both, on arrays."""

from functools import reduce
from operator import add

import numpy as np
import pytest

from twyman.stats.means import mean_effect
from twyman.stats.moments import Moments
from twyman.stats.phases import Cell, Cells, combined
from twyman.stats.ramps import round_weights, steady_runs
from twyman.stats.sharing import Groups, is_drawn_together
from twyman.stats.units import Units


def cells(values, units):
    return Cells({0: Cell(Moments.from_arrays(values, third=1), Units.of([values], units, 1))})


def clustered(rng, count, spread=1.0):
    units = np.repeat(np.arange(count), np.ceil(rng.lognormal(2, spread, count)).astype(int))
    return rng.normal(0, 0.5, count)[units] + rng.normal(size=len(units)), units


def test_many_units_give_the_jackknife_however_they_are_divided():
    values, units = clustered(np.random.default_rng(0), 4000)
    totals, sizes = np.bincount(units, values), np.bincount(units)
    others = (totals.sum() - totals) / (sizes.sum() - sizes)
    found = []
    for blocks in (1, 7):
        parts = [
            cells(values[units % blocks == n], units[units % blocks == n]) for n in range(blocks)
        ]
        (arm,) = combined([reduce(add, parts)], 1, is_ratio=False)
        found.append(arm.covariance[0, 0] / arm.users)

    assert found[0] == pytest.approx(found[1], rel=1e-12)
    assert found[0] == pytest.approx(((others - values.mean()) ** 2).sum(), rel=1e-3)


def test_degrees_of_freedom_are_those_of_the_quadratic_form():
    values, units = clustered(np.random.default_rng(1), 12, 1.5)
    shares = np.bincount(units) / len(units)
    form = np.diag((1 - shares) ** -2) @ (np.diag(shares) - np.outer(shares, shares))
    roots = np.linalg.eigvals(form).real

    (arm,) = combined([cells(values, units)], 1, is_ratio=False)

    assert arm.sampling.freedom == pytest.approx(roots.sum() ** 2 / (roots**2).sum())


def test_intervals_hold_with_ten_unequal_units():
    rng = np.random.default_rng(2)
    arms = ([cells(*clustered(rng, 5)) for _ in "ab"] for _ in range(600))
    rejected = [mean_effect(combined(pair, 1, False)).p_value < 0.05 for pair in arms]
    assert 0.005 < np.mean(rejected) < 0.065


def test_the_changes_of_a_split_are_found_and_a_steady_one_has_none():
    rng = np.random.default_rng(3)
    treated = rng.binomial(1500, np.repeat([0.01, 0.25, 0.5], [3, 9, 6]))
    counts = np.column_stack([1500 - treated, treated])

    runs = steady_runs(counts)

    assert [run.start for run in runs] == [0, 3, 12]
    assert [round_weights(counts[run].sum(axis=0), True)[1] for run in runs] == [1, 25, 50]
    assert len(steady_runs(rng.multinomial(1500, [0.2, 0.3, 0.5], 60))) == 1


def test_pairs_that_agree_by_chance_at_an_uneven_split_are_no_unit():
    assert not is_drawn_together([Groups(2, "a", 90), Groups(2, "b", 2), Groups(2, None, 1)])
    assert is_drawn_together([Groups(50, "a", 5), Groups(8, "b", 5)])
