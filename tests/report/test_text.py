"""Users' text stays text in every form of the report."""

import csv
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.report.tables import Tables, everything_named
from twyman.cli.report import present
from twyman.report.notebook import scorecard_html


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.shape, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.shape.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def report_of(text, folder):
    present(everything_named(text).write(folder), quiet=True)
    return folder / "report"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return report_of("plain", tmp_path_factory.mktemp("plain"))


def read(report, pattern):
    (path,) = report.glob(pattern)
    return path.read_text(encoding="utf-8")


def test_text_adds_no_element_to_html_or_markdown(awkward, plain, tmp_path):
    report = report_of(awkward, tmp_path)
    for pattern in ("index.html", "experiments/*.html"):
        page = Parsed(read(report, pattern))
        assert page.shape == Parsed(read(plain, pattern)).shape
        assert awkward in page.text

    render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    expected = re.sub("[\x1b\x9b\u202e]", "\ufffd", awkward.replace("\n", " "))
    for pattern in ("summary.md", "experiments/*.md"):
        assert read(report, pattern).isascii()  # so no server has to name an encoding
        page = Parsed(render(read(report, pattern)))
        assert page.shape == Parsed(render(read(plain, pattern))).shape
        assert expected in page.text.replace("\u2060", "")
        assert "@team" not in page.text
        assert "#12" not in page.text


def test_the_notebook_gets_text_and_nothing_that_runs_or_links(awkward):
    page = Parsed(scorecard_html(everything_named(awkward).arrow()))

    assert page.shape == Parsed(scorecard_html(everything_named("plain").arrow())).shape
    assert awkward in page.text
    assert not {tag for tag, _ in page.shape} & {"script", "link", "a", "img"}
    assert not {name for _, names in page.shape for name in names} & {"id", "src", "href"}


def test_the_terminal_shows_markup_and_obeys_no_escape(awkward, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    present(everything_named(awkward).write(tmp_path))
    shown = capsys.readouterr().out
    assert re.sub("[\x1b\x9b\u202e]", "\ufffd", awkward.replace("\n", " ")) in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


def test_csv_defuses_formulas_and_keeps_numbers(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"]
    harmless = ["a=b", 'say "hi", twice\nthen stop', "実験"]
    tables = Tables().experiment("one")
    for name in formulas + harmless:
        tables.result(name, lift=-0.25)
    tables.experiment("two").result("other")
    present(tables.write(tmp_path), quiet=True)

    path = tmp_path / "report" / "experiments" / "one.results.csv"
    assert (
        (tmp_path / "report/csv/experiment_results.csv").read_bytes().startswith(path.read_bytes())
    )
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["metric"] for row in rows] == [f"'{name}" for name in formulas] + harmless
    assert {(row["experiment_id"], row["lift"]) for row in rows} == {("one", "-0.25")}


def test_every_experiment_gets_its_own_safe_file(tmp_path):
    names = ["a b", "a_b", "A_B", "a/b", "../up", "index", "con", "実験", "試験", "x" * 400, "."]
    tables = Tables()
    for name in names:
        tables.experiment(name, reason=f"<{name}>")
    present(tables.write(tmp_path), quiet=True)

    pages = list((tmp_path / "report" / "experiments").glob("*.html"))
    assert all(re.fullmatch(r"[a-z0-9_-]{1,60}", page.stem) for page in pages)
    assert "con" not in {page.stem for page in pages}
    texts = [Parsed(page.read_text(encoding="utf-8")).text for page in pages]
    assert sorted(re.search("<(.*)>", text)[1] for text in texts) == sorted(names)
