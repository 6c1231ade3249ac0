"""Small versions of the A/A studies. Each bound on one rate leaves 0.1% of its binomial outside."""

from scipy.stats import binom

from testbed import aa
from tests.harness import PUBLIC_DATA, Project, needs_public_data

EXPERIMENTS = 150


def assert_five_percent(table):
    assert (table.estimates == EXPERIMENTS).all()
    low, high = binom.interval(0.999, EXPERIMENTS, 0.05)
    assert (table.rate * EXPERIMENTS).round().between(low, high).all(), table
    assert 0.03 <= table.rate.mean() <= 0.07, table


def test_a_a_tests_on_simulated_traffic(tmp_path):
    assert_five_percent(aa.simulated_traffic(tmp_path, EXPERIMENTS, users=800))


def test_a_a_tests_at_an_uneven_split_with_users_drawn_twice(tmp_path):
    assert_five_percent(aa.drawn_twice(tmp_path, EXPERIMENTS, users=2000))


@needs_public_data
def test_a_a_tests_and_the_published_sessions_of_wikimedia(tmp_path):
    assert_five_percent(
        aa.wikimedia(tmp_path, EXPERIMENTS, PUBLIC_DATA / "wikimedia_events.csv.gz")
    )
    sessions = Project(tmp_path).rows("sessions")
    assert (len(sessions), (sessions.events == 1).sum()) == (22_226, 13_138)


def test_intervals_of_tied_values_hold_the_truth(tmp_path):
    table = aa.tied_values(tmp_path, EXPERIMENTS)
    assert len(table) == 3 and (table.rate >= 0.935).all(), table
