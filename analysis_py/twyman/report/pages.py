"""Fills the HTML and Markdown templates."""

import re
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from twyman.checks.wording import counted
from twyman.definitions.defaults import LEAST_EXPERIMENTS
from twyman.report import calls, figures, prose, readings, sections, wording
from twyman.report.causes import cause_charts
from twyman.report.forest import axis_for
from twyman.report.programme import programme_of
from twyman.report.results import Results

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
# No backslash stops GitHub from notifying @someone or linking #1; an invisible joiner does.
_REFERENCES = re.compile(r"([@#])")


def markdown_text(value: object) -> str:
    """Safe anywhere but at the start of a line, where the templates put no users' text."""
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", wording.one_line(str(value)).strip())
    # A plain web server names no encoding, and a browser then garbles all but ASCII.
    return _REFERENCES.sub("\\1\u2060", escaped).encode("ascii", "xmlcharrefreplace").decode()


def render_pages(results: Results, spreadsheets: set[str]) -> Iterator[tuple[str, str]]:
    """Each page's path within the report, and its text."""
    html = environment(autoescape=True)
    markdown = environment(finalize=markdown_text)
    page, comment = html.get_template("experiment.html"), markdown.get_template("experiment.md")
    for experiment in results.experiments:
        stem = f"experiments/{experiment.file_stem}"
        yield f"{stem}.html", page.render(experiment=experiment, run=results.run, csvs=spreadsheets)
        yield f"{stem}.md", comment.render(experiment=experiment)
    yield "summary.md", markdown.get_template("summary.md").render(results=results)
    if (programme := programme_of(results)).finished:
        shown = {"programme": programme, "least_experiments": LEAST_EXPERIMENTS}
        yield "programme.html", html.get_template("programme.html").render(shown, run=results.run)
    index = html.get_template("index.html")
    yield "index.html", index.render(results=results, run=results.run, csvs=spreadsheets)


def environment(**escaping: object) -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes longer than ten pages
        **escaping,  # type: ignore[arg-type]
    )
    jinja.globals.update(figures=figures, sections=sections, axis_for=axis_for)
    jinja.globals["embedded"] = False  # in a page that is not ours
    for show in (
        calls.calls,
        cause_charts,
        counted,
        prose.finding,
        prose.plain,
        readings.margin,
        readings.read_guardrail,
        readings.read_result,
        wording.cluster,
        wording.headcount,
        wording.label,
        wording.member,
        wording.number,
        wording.p_value,
        wording.percent,
        wording.progress,
        wording.stage_status,
    ):
        jinja.filters[show.__name__] = show
    return jinja
