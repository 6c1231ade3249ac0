"""The longest and the expected length of an experiment that may stop early."""

import re

from pytest import approx

from tests.harness import command
from twyman.definitions.settings import Settings
from twyman.definitions.sizing import Sizing
from twyman.sizing.from_history import Rehearsal, _plan_row

# Against a single look of equal power, from day 7 of 28; tests/stats simulates them.
LONGEST, WITHOUT_EFFECT, AT_MDE = 1.42, 0.499, 0.717


def test_a_plan_from_rates():
    rates = ["--baseline", "12%", "--target", "10%", "--daily-traffic", 392, "--min-weeks", 4]
    text = command("twyman", "plan", *rates, "--early-stopping").stdout
    single_look_days = 2 * 3839 / 392
    size = re.search(r"([\d,]+) per variant", text)[1]
    assert int(size.replace(",", "")) == approx(LONGEST * 3839, rel=0.01)
    lengths = re.search(r"\(28 days\).*longest.*expect (\d+) days.* and (\d+) if", text, re.S)
    expected = [round(share * single_look_days) for share in (WITHOUT_EFFECT, AT_MDE)]
    assert list(map(int, lengths.groups())) == expected


def test_a_plan_from_history():
    """A single look needs 3,456 users, and 1,235 come each week."""
    rehearsals = [Rehearsal(weeks, 1235 * weeks, 1.0, 5.0, 0.0) for weeks in range(1, 7)]
    fixed, early = (
        _plan_row("plan", Sizing(metric="x", mde=0.1, early_stopping=on), rehearsals, Settings())
        for on in (False, True)
    )
    assert early.users_needed == approx(LONGEST * fixed.users_needed, rel=0.01)
    assert (early.days_needed, early.power) == (28, approx(0.8, abs=0.01))
    lengths = early.expected_days_without_effect, early.expected_days_at_mde
    days = 7 * fixed.users_needed / 1235
    assert lengths == approx((WITHOUT_EFFECT * days, AT_MDE * days), rel=0.02)
    assert "That is the longest" in early.message and fixed.expected_days_at_mde is None
