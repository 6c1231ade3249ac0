"""The programme's page, and the path between the boundaries."""

from datetime import date

from playwright.sync_api import expect

from tests.report.browsing import PHONE, drawn_charts, follow, opened
from tests.report.tables import Tables
from twyman.cli.report import present
from twyman.report.figures import stopping_charts
from twyman.report.loading import read_results
from twyman.report.programme import programme_of

# By experiment: its days, and each variant's decision, lift and shrunk lift.
FINISHED = {
    "early": (8, [("ship", 0.1, 0.05)]),
    "two_winners": (14, [("ship", 0.15, 0.08), ("ship", 0.2, 0.1)]),
    "loser": (14, [("do_not_ship", -0.3, -0.2)]),
    "unclear": (10, [("inconclusive", 0.01, 0.001)]),
    "broken": (2, [("untrustworthy", 0.9, None)]),
}


def finished():
    tables = Tables()
    for name, (days, variants) in FINISHED.items():
        tables.experiment(name, variants[0][0], elapsed_days=days).result("sales", role="primary")
        for variant, (decision, lift, shrunk) in zip("bc", variants, strict=False):
            figures = {"lift": lift, "shrunk_lift": shrunk, "is_trusted": shrunk is not None}
            subject = {"variant": variant, "metric": "sales", "better": "higher"}
            tables.add("programme", **subject, **figures, decision=decision, elapsed_days=days)
    for day, score in enumerate([1.0, 2.0, 3.1], 7):
        look = {"score": score, "winning_score": 3.0, "information_share": day / 20}
        subject = {"metric": "sales", "variant": "b", "aggregation": "user", "segment": "all"}
        tables.add("daily", **subject, **look, day=date(2026, 3, day), effect=0.2, lift=0.1)
    return tables.experiment("running", "keep_running", is_complete=False)


def test_the_path_has_its_boundary_and_no_futility_without_an_mde():
    (chart,) = stopping_charts(read_results(finished().arrow()).experiments[0])
    drawn = {trace["name"]: trace["y"] for trace in chart.figure["data"]}
    assert drawn == {"Ship above": [3, 3, 3], "Evidence": [1, 2, 3.1]}


def test_lifts_are_not_called_shrunk_before_there_is_a_prior():
    tables = finished()
    tables.rows["programme"][0]["shrunk_lift"] = None
    assert programme_of(read_results(tables.arrow())).combined[0].shrunk_lift is None


def test_the_page_adds_up_what_shipped(browser, tmp_path):
    present(finished().write(tmp_path), quiet=True)
    with opened(browser, tmp_path, PHONE) as page:
        page.get_by_role("link", name="Programme:").click()
        facts = ["5 experiments4 trusted", "50.0%2 of 4", "12 days"]
        expect(page.locator(".facts dd")).to_contain_text(facts)
        expect(page.locator("#combined td.n")).to_have_text(["2", "+32.0%", "+15.5%"])
        expect(page.locator("#finished")).to_contain_text("Stopped on day 8 of 14")
        page.get_by_role("link", name="All experiments").click()
        follow(page)
        assert drawn_charts(page) == 2
