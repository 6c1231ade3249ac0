import pytest
from pydantic import TypeAdapter

from twyman.definitions.document import library
from twyman.definitions.in_words import in_words, percentile, unit_of
from twyman.definitions.metric import Metric

define = TypeAdapter(Metric).validate_python


@pytest.mark.parametrize(
    ("metric", "words"),
    [
        (
            {"type": "sum", "of": "orders", "value": "price", "window_hours": 168, "cap": "p99"},
            'The total of "price" over rows of orders, per user, within 7 days of exposure. '
            "Each user's value is capped at the 99th percentile.",
        ),
        (
            {"type": "count", "of": "sessions", "where": "clicks > 1", "cap": 2500, "scale": 1000},
            'The number of sessions where "clicks > 1", per user, times 1,000. '
            "Each user's value is capped at 2,500.",
        ),
        (
            {"type": "proportion", "of": "observations", "where": "a", "value": "b"},
            'The share of users with any events where "a" and "b".',
        ),
        (
            {"type": "count", "of": "observations", "where": "event_name = 'confirm'"},
            'The number of "confirm" events, per user.',
        ),
        (
            {"type": "average", "of": "page_views", "value": "clicks", "window_hours": 1},
            'The average of "clicks" over page views, within 1 hour of exposure. '
            "Each user's own mean counts once.",
        ),
        (
            {"type": "average", "of": "assignments", "value": "spend", "decide_on": "single"},
            'The average of "spend". Each row counts once.',
        ),
        (
            {"type": "ratio", "numerator": "clicks_per_user", "denominator": "sessions_per_user"},
            'The number of events where "is_click", per user, divided by the number of sessions, '
            "per user.",
        ),
        (
            {"type": "quantile", "of": "sessions_per_user", "p": 0.5},
            "The median, across users, of the number of sessions, per user.",
        ),
        (
            {"type": "retention", "after_hours": 24},
            "The share of users with any events from 24 hours to 2 days after exposure.",
        ),
        (
            {"type": "funnel", "steps": ["click", {"name": "big", "where": "value > 9"}]},
            'The share of users whose events include click, then big ("value > 9").',
        ),
        (
            {"type": "followed_by", "of": "asks", "then_of": "tickets", "within_minutes": 5},
            "The share of rows of asks that are followed within 5 minutes by rows of tickets. "
            "All rows are pooled, so heavy users weigh more.",
        ),
    ],
    ids=lambda given: given["type"] if isinstance(given, dict) else "",
)
def test_each_type_says_what_it_counts_with_its_window_and_cap(metric, words):
    assert in_words(define(metric), library()) == words


def test_percentiles_are_ordinals():
    ranks = [percentile(level).split()[0] for level in (0.01, 0.12, 0.22, 0.93, 0.999)]
    assert ranks == ["1st", "12th", "22nd", "93rd", "99.9th"]


def test_only_a_share_is_a_percentage_unasked():
    share = {"type": "proportion", "of": "sessions"}
    changes = {}, {"scale": 1000}, {"type": "count"}, {"unit": "points"}
    assert [unit_of(define(share | each)) for each in changes] == ["%", None, None, "points"]


def test_the_librarys_metrics_have_labels_of_their_own():
    assert len({metric.label for metric in library().values()} - {None}) == len(library())
