"""The checks on simulated users, through the fold but without dbt."""

import numpy as np
import pytest
from pytest import approx

from testbed.alerts.aggregating import look_at
from testbed.alerts.detectors import DETECTORS, false_alerts
from testbed.alerts.world import DAYS, PRIMARY, Fault, simulate
from twyman.checks.battery import run_checks
from twyman.checks.families import contrast_status, corrected
from twyman.checks.trust import Trust
from twyman.checks.volume import volume_rows
from twyman.plan.clock import NEVER
from twyman.stats.contrasts import Contrast


def look(fault, key=1):
    return look_at(simulate(np.random.default_rng(key), fault), [DAYS], key)[0]


@pytest.fixture(scope="module")
def planted():
    """Three times the benchmark's users, so that no detector should miss."""
    faults = [Fault(**vars(detector.fault) | {"users": 12_000}) for detector in DETECTORS]
    looks = [look(fault, key) for key, fault in enumerate(faults, 1)]
    return dict(zip(DETECTORS, zip(looks, run_checks(looks).values(), strict=True), strict=True))


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.check_name)
def test_a_planted_fault_is_found_and_clears_the_right_trust(planted, detector):
    evidence, checks = planted[detector]
    own = [check for check in checks if check.check_name == detector.check_name]
    assert detector.status in {check.status for check in own}

    trust = Trust(own)
    untrusted = [c for c in evidence.comparisons if not trust.in_result(c)]
    match detector.check_name:
        case "sample_ratio" | "multiple_variants" | "telemetry_loss":
            assert len(untrusted) == len(evidence.comparisons) and not trust.in_experiment
        case "denominator_shift":
            assert {c.metric.name for c in untrusted} == {"ratio_0", "average_0"}
        case "segment_shift":
            assert {c.cohort.segment for c in untrusted} == {"segment_3"}
        case "pre_period_bias":
            assert {c.metric.name for c in untrusted} <= {PRIMARY}
        case _:
            assert not untrusted


def test_a_few_healthy_experiments_are_quiet_on_their_last_day():
    once, _ = false_alerts(3, seed=1)
    assert not once


def test_checks_that_need_times_are_skipped_without_them():
    evidence = look(Fault(users=500))
    evidence.analysis.ends_us = NEVER
    timed = ("stale_data", "novelty", "early_look", "pre_period_bias")
    rows = [row for row in run_checks([evidence])[1] if row.check_name in timed]
    assert len(rows) == len(timed)
    assert all(row.status == "skipped" and "no start" in row.message for row in rows)


def test_budgets_allow_for_the_family_and_for_daily_runs():
    assert corrected(look(Fault()), [0.001, 0.01, 0.001]) == approx([0.014, 0.07, 0.014])


@pytest.mark.parametrize(
    ("lifts", "is_significant", "status"),
    [((0.05, 0.0), True, "alert"), ((0.05, 0.04), True, "note"), ((0.05, 0.0), False, "pass")],
)
def test_an_alert_has_to_be_large_enough_to_matter(lifts, is_significant, status):
    assert contrast_status(Contrast(lifts, 9.0, 0.0), is_significant) == status


@pytest.mark.parametrize(
    ("events", "share"),
    [
        ([900, 900, 900, 90, 900, 900, 900], 0.1),
        ([900, 900, 0, 0, 900, 900, 900], 0),
        ([100, 200, 400, 800, 1600, 3200, 6400], 1),
        ([9, 9, 9, 0, 9, 9, 9], 1),
    ],
)
def test_a_collapsed_day_is_told_from_growth_and_from_chance(events, share):
    evidence = look(Fault(users=500))
    evidence.aggregates.group("event_volumes", analysis_key=1).update(events=events, visits=events)
    assert volume_rows(evidence)[0].lowest_day_share == approx(share)
