"""Any form of the report as running text."""

import html
import re


def flat(text):
    untagged = re.sub(
        r"<style>.*?</style>|</?[a-z][^>]*>|\\", "", text.replace("<p>", " "), flags=re.S
    )
    return " ".join(html.unescape(untagged).split())
