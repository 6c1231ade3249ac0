import pytest

from tests.report.browsing import launched
from twyman.cli.report import present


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
