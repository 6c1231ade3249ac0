"""The scorecard as a piece of HTML that can stand inside another page, such as a notebook."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from twyman.report.loading import read_results
from twyman.report.pages import environment

if TYPE_CHECKING:
    import pyarrow as pa


def scorecard_html(tables: Mapping[str, pa.Table]) -> str:
    """From result tables by name, such as `experiment_results`. It has no script, link or id."""
    styles = (Path(__file__).with_name("assets") / "scorecard.css").read_text(encoding="utf-8")
    template = environment(autoescape=True).get_template("notebook.html")
    return template.render(results=read_results(tables), styles=styles.replace(":root", "&"))
