from types import SimpleNamespace

import pytest

from tests.report.browsing import launched
from tests.report.reading import flat
from twyman.cli.report import present
from twyman.report.notebook import scorecard_html


@pytest.fixture(
    params=[
        "<img src=x onerror=document.title='run'></script><a href='x.html'>a</a>\"'&amp;",
        "{{ 7 * 7 }} [bold red]x[/] [/nothing] :smile: \x1b[2J\x9b31m\u202e %{y}",
        "=1+1,a|b\n# **c** _d_ `e` [f](g.html) ~~h~~ @team #12 $i$ www.example.com \\",
        "../Größe 実験",
    ],
    ids=["html", "templates_and_terminal", "markdown_and_formula", "path"],
)
def awkward(request):
    return request.param


@pytest.fixture
def shown(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def show(tables):
        present(tables.write(tmp_path))
        return capsys.readouterr().out

    return show


@pytest.fixture(scope="module")
def browser():
    yield from launched()


@pytest.fixture
def forms(shown, tmp_path):
    """Every form of the report on the experiment `one`, as running text."""

    def render(tables):
        terminal, report = shown(tables), tmp_path / "report"
        files = {
            "page": "experiments/one.html",
            "markdown": "experiments/one.md",
            "summary": "summary.md",
            "index": "index.html",
        }
        texts = {form: (report / name).read_text(encoding="utf-8") for form, name in files.items()}
        texts |= {"terminal": terminal, "notebook": scorecard_html(tables.arrow())}
        found = SimpleNamespace(**{form: flat(text) for form, text in texts.items()})
        found.full = [text for form, text in vars(found).items() if form != "index"]
        return found

    return render
