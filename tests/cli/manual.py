"""Finds the code in the README, the manual and the examples' READMEs."""

import re
from typing import NamedTuple

from tests.harness import CHECKOUT

PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("examples/*/README.md")),
]
FENCED = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    page: str  # from the checkout
    language: str
    text: str


BLOCKS = [
    Block(page.relative_to(CHECKOUT).as_posix(), language, text)
    for page in PAGES
    for _, language, text in FENCED.findall(page.read_text())
]


def blocks(language, page=None):
    return [b.text for b in BLOCKS if b.language == language and page in (None, b.page)]


def code_spans():
    """What stands between backticks in the running text."""
    texts = (FENCED.sub("", page.read_text()) for page in PAGES)
    return sorted({span for text in texts for span in re.findall(r"`([^`]+)`", text)})


def first_line(text):
    """Names a test case."""
    return text.splitlines()[0][:60]
