"""Opens the report from disk in headless Chromium, with the network off."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = 1200, 360


def launched():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        # Chromium's sandbox cannot start as root.
        yield playwright.chromium.launch(
            executable_path=chromium, args=FLAGS, chromium_sandbox=os.geteuid() != 0
        )


@contextmanager
def opened(browser, out, width, theme="light"):
    """The index. Fails on any console error, or any request beyond the report's folder."""
    report, errors, requests = out / "report", [], []
    screen = {"viewport": {"width": width, "height": 800}, "color_scheme": theme}
    with browser.new_context(offline=True, **screen) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((report / "index.html").as_uri())
        assert fits(page)
        yield page
        assert fits(page)
    assert errors == []
    assert [url for url in requests if not url.startswith(report.as_uri())] == []


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def follow(page):
    page.locator("a.entry").first.click()
    page.wait_for_load_state()


def drawn_charts(page):
    charts = page.locator(".chart:visible").all()
    for chart in charts:
        chart.scroll_into_view_if_needed()
        expect(chart.locator(".trace .point").first).to_be_attached(timeout=20_000)
    return len(charts)
