"""The charts and plots, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.harness import Project, command, experiment
from tests.report.browsing import DESKTOP, PHONE, drawn_charts, follow, opened
from tests.report.tables import Tables, everything_named
from twyman.cli.report import present
from twyman.simulate import simulate_shop


def test_a_run_ends_in_a_report_with_its_charts_drawn(browser, tmp_path):
    traffic = simulate_shop(1000)
    project = Project(tmp_path).write(events=traffic.events, assignments=traffic.assignments)
    name = traffic.assignments["experiment_id"][0].as_py()
    project.define(
        metrics={"checkout": {"type": "funnel", "steps": ["click", "add_to_cart", "purchase"]}},
        experiments={
            name: experiment(
                primary="clicks_per_user",
                guardrails={"load_time_p75": 0.05},
                segments=["platform"],
                metrics=["click_through_rate", "checkout", "load_time_p95"],
                owner="growth",
                tags=["a b", "c"],
            )
        },
    )
    done = command("twyman", "run", "--config", project.config, "--out", project.out)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].endswith("index.html")

    with opened(browser, project.out, DESKTOP) as page:
        follow(page)
        result = project.result(name, "clicks_per_user")
        lift, values = result.lift, f"{result.control_value:.4g} to {result.variant_value:.4g}"
        expect(page.locator(".decision")).to_contain_text(f"Clicks per user went from {values}")
        expect(page.locator(".decision")).to_contain_text("95% confidence interval")
        expect(page.locator(".lede")).to_have_text("Owner: growth · Tags: a b, c")
        expect(page.locator("#metrics")).to_contain_text("click, then add_to_cart, then purchase")
        expect(page.locator("#quantiles figcaption bdi")).to_have_text(
            ["Load time p75 and Load time p95"]
        )
        expect(page.locator("#lifts strong").first).to_have_text(f"{lift:+.1%}")
        assert drawn_charts(page) == 4
        for section in ("cumulative", "since-exposure", "quantiles"):
            assert page.locator(f"#{section} .trace").count()
        for section in ("lifts", "guardrails", "aggregations", "funnels", "segments"):
            expect(page.locator(f"#{section} .range").first).to_be_visible()
        steps = page.locator("#funnels .name").all_inner_texts()
        assert steps == ["1. click", "2. add_to_cart", "3. purchase"]


def test_charts_show_tags_in_labels_as_text(browser, tmp_path):
    name = "<a href='x.html'>a</a><b>b</b><br>&amp;" + "long" * 20
    present(everything_named(name).write(tmp_path), quiet=True)
    with opened(browser, tmp_path, PHONE) as page:
        follow(page)
        assert drawn_charts(page) == 4
        assert page.locator(".chart a").count() == 0
        assert name in page.locator("#quantiles .ytitle").text_content()


def test_a_large_experiment_fits_a_phone_and_draws_charts_only_when_near(browser, tmp_path):
    variants = ["b", "c", "d"]
    tables = Tables().experiment("large", variants=variants)
    for index in range(50):
        for variant in variants:
            row = {"metric": f"metric_{index}", "variant": variant}
            tables.result(**row, role="guardrail" if index < 3 else "secondary").curves(**row)
            for segment in range(5):
                tables.result(**row, segment=f"segment_{segment}", segment_value="value")
    present(tables.write(tmp_path), quiet=True)

    with opened(browser, tmp_path, PHONE) as page:
        follow(page)
        assert page.locator(".decision").count() == 3
        assert page.locator("#lifts .range:visible").count() == 150
        assert page.locator("#segments .range:visible").count() == 0
        assert page.locator(".chart svg").count() == 0
        page.locator("#cumulative summary").click()
        last = page.locator("#cumulative .chart").last
        last.scroll_into_view_if_needed()
        expect(last.locator(".point")).to_have_count(5, timeout=20_000)


def test_intervals_sit_on_the_axis_and_untrusted_ones_look_it(browser, tmp_path):
    untimed = dict.fromkeys(["started_at", "ends_at", "planned_days", "elapsed_days"])
    tables = Tables().experiment("one", **untimed).result("good", 0.16)
    tables.result("spoilt", -0.1, is_trusted=False, is_significant=False)
    present(tables.result("absent", None, status="undefined").write(tmp_path), quiet=True)

    with opened(browser, tmp_path, DESKTOP) as page:
        follow(page)
        absent, good, spoilt = page.locator("#lifts .line:not(.head)").all()
        assert page.locator("#lifts .ticks span").all_inner_texts() == ["-20%", "0", "+20%"]
        plot, bar = (spoilt.locator(part).bounding_box() for part in (".plot", ".range"))
        ends = [
            (x - plot["x"]) / plot["width"] * 40 - 20 for x in (bar["x"], bar["x"] + bar["width"])
        ]
        assert ends == pytest.approx([-14, -6], abs=0.2)
        expect(spoilt.locator("strong")).to_have_css("font-style", "italic")
        expect(good.locator("strong")).to_have_css("font-style", "normal")
        expect(spoilt).to_contain_text("Untrusted")
        expect(good).to_contain_text("Better")
        expect(absent).to_contain_text("Undefined")
        assert absent.locator(".range").count() == page.locator(".chart").count() == 0
