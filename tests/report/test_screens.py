"""What a reader sees and does, on a desktop and a phone, in the light and the dark theme."""

import pytest
from playwright.sync_api import expect

from tests.report.browsing import DESKTOP, PHONE, drawn_charts, fits, follow, opened
from tests.report.tables import Tables
from twyman.cli.report import present
from twyman.report.notebook import scorecard_html

screens = pytest.mark.parametrize(
    ("width", "theme"),
    [(width, theme) for width in (DESKTOP, PHONE) for theme in ("light", "dark")],
)
# The least WCAG contrast of any visible text, against the nearest background behind it.
LEAST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((part) => part / 255)
      .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour.startsWith("rgba") ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return Math.min(...[...document.querySelectorAll("body *")]
    .filter((node) => hasText(node) && node.checkVisibility())
    .map((node) => {
      const style = getComputedStyle(node);
      const ratio = light(node.ownerSVGElement ? style.fill : style.color) / light(behind(node));
      return Math.max(ratio, 1 / ratio);
    }));
}"""


def story():
    tables = Tables().experiment("one", "roll_back", "Too slow.", owner="web", is_sealed=True)
    tables.add("metrics", metric="load", label="Load time", unit="ms", definition="Its p75.")
    tables.result("sales", role="primary").result("spoilt", is_trusted=False)
    tables.result("load", role="guardrail", better="lower").curves("load")
    tables.result("cost", 0.015, role="guardrail", better="lower")
    for metric, harm, verdict in (("load", 0.1, "fail"), ("cost", 0.015, "pass")):
        bounds = {"harm": harm, "harm_low": harm - 0.01, "harm_high": harm + 0.01, "margin": 0.05}
        tables.add(
            "guardrails", **bounds, metric=metric, variant="b", is_relative=True, verdict=verdict
        )
    for platform, lift in {"mobile": 0.1, "desktop": 0.03}.items():
        tables.result("sales", lift, segment="platform", segment_value=platform)
    subject = {"metric": "sales", "variant": "b", "segment": "platform"}
    tables.check("heterogeneity", "pass", "It runs.", **subject, p_value=0.68)
    tables.check("data_loss", "alert", "Rows are gone.").check("plan_changed", "note", "Longer.")
    return tables.funnel("buy", [f"a_long_name_of_step_{number}" for number in range(6)])


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    tables = story()
    for index in range(499):
        about = {"owner": f"team {index % 5}", "tags": "all, even" if index % 2 == 0 else "all"}
        tables.experiment(f"test_{index:03}", "ship" if index < 100 else "inconclusive", **about)
    folder = tables.write(tmp_path_factory.mktemp("screens"))
    present(folder, quiet=True)
    return folder


@screens
def test_the_index_filters_500_experiments(browser, out, width, theme):
    with opened(browser, out, width, theme) as page:
        entries = page.locator("a.entry:visible")
        expect(entries).to_have_count(500)
        expect(entries.first).to_contain_text("Too slow. Rows are gone.")
        expect(entries.first).not_to_contain_text("+10.0%")
        assert page.evaluate(LEAST_CONTRAST) >= 4.5

        for name, value, left in (
            ("decision", "ship", 100),
            ("owner", "team 1", 20),
            ("tag", "even", 10),
        ):
            page.select_option(f"[name={name}]", value)
            expect(entries).to_have_count(left)
        page.fill("[name=find]", "TEST_09")
        page.reload()
        expect(entries.locator(".title > bdi")).to_have_text(["test_096"])
        expect(page.locator("output")).to_have_text("1 of 500 shown")


@screens
def test_a_page_is_labelled_and_legible(browser, out, width, theme):
    with opened(browser, out, width, theme) as page:
        follow(page)
        red = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")[4:7]
        assert (int(red.strip(",")) < 128) == (theme == "dark")
        for export in page.locator(".exports a").all():
            assert export.bounding_box()["y"] < 150
            assert (out / "report" / "experiments" / export.get_attribute("href")).is_file()
        expect(page.locator(".facts")).to_contain_text("Sealed")
        expect(page.locator("#lifts")).to_contain_text("2 ms → 2.2 ms")
        expect(page.locator("#segments .group")).to_contain_text("No clear difference")

        cost = page.locator("#guardrails .line").last
        expect(cost.locator("strong")).to_have_text("1.5% worse")
        headed = cost if width == PHONE else page.locator("#guardrails .head")
        for heading in ("Margin", "bounds on the harm"):
            expect(headed.get_by_text(heading)).to_be_visible()
        boxes = [step.bounding_box() for step in page.locator(".steps > div > bdi").all()]
        assert len(boxes) == 6
        assert all(a["y"] + a["height"] < b["y"] for a, b in zip(boxes, boxes[1:], strict=False))

        assert drawn_charts(page) == 3
        page.locator("#quantiles .nsewdrag").hover(force=True)  # its middle is the median
        for words in ("Median", "200 ms → 300 ms", "Change +1 ms", "95% interval +0 ms to +2 ms"):
            expect(page.locator("#quantiles .hoverlayer")).to_contain_text(words)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        page.get_by_text("As a table").click()
        expect(page.locator("#quantiles tr").nth(2)).to_contain_text("Median200 ms300 ms+1 ms")

        expect(page.locator("#checks .finding").first).to_be_hidden()
        page.get_by_text("See the checks").click()
        expect(page.locator("#checks .finding").first).to_be_in_viewport()


@screens
def test_a_cause_and_a_design_are_shown_above_the_results(browser, tmp_path, width, theme):
    design = {"unit": "account_id", "units": 40, "phases": "95/5, 50/50 from 2026-03-04"}
    tables = Tables().experiment("one", "untrustworthy", is_trusted=False, **design)
    tables.check("sample_ratio", "alert", "Likely cause: b lacks some. It is uneven.")
    present(tables.cause("safari users").write(tmp_path), quiet=True)

    with opened(browser, tmp_path, width, theme) as page:
        expect(page.locator("a.entry")).to_contain_text("Likely cause: b lacks some.")
        follow(page)
        assert drawn_charts(page) == 1
        chart = page.locator(".cause")
        expect(chart.locator(".legendtext")).to_have_text(["These users", "Planned", "Other users"])
        shaded = chart.locator(".shapelayer path").bounding_box()
        points = [
            p.bounding_box()
            for p in chart.locator(".plot, .overplot")
            .locator(".trace")
            .first.locator(".point")
            .all()
        ]
        assert [point["x"] > shaded["x"] for point in points] == [False] * 3 + [True] * 2
        chart.get_by_text("As a table").click()
        expect(chart.locator("tr").last).to_have_text("2026-03-0620.0%50.0%49.0%")
        for words in ("Randomised byaccount_id40 units", "50/50 from 2026-03-04"):
            expect(page.locator(".facts")).to_contain_text(words)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5


@screens
def test_the_notebook_scorecard_styles_itself_and_nothing_else(browser, width, theme):
    screen = {"viewport": {"width": width, "height": 800}, "color_scheme": theme}
    with browser.new_context(offline=True, **screen) as context:
        page = context.new_page()
        page.set_content('<h1 class="badge card ship">Host</h1><div id="cell"></div>')
        styles = """() => ["html", "body", "body > h1"].map((name) => {
          const style = getComputedStyle(document.querySelector(name));
          return ["color", "background", "font", "margin", "padding", "box-sizing", "--ink"]
            .map((property) => style.getPropertyValue(property));
        })"""
        before = page.evaluate(styles)
        fragment = scorecard_html(story().arrow())
        page.locator("#cell").evaluate("(cell, html) => { cell.innerHTML = html }", fragment)

        assert page.evaluate(styles) == before
        expect(page.locator(".decision")).to_have_css("border-left-width", "5px")
        expect(page.locator(".range").first).to_be_visible()
        page.locator("body > h1").evaluate("(host) => host.remove()")
        assert fits(page) and page.evaluate(LEAST_CONTRAST) >= 4.5
