"""Spots a column of times in a source that names none, which may be a fact table by mistake."""

import re

from twyman.sources.context import Context, Scan
from twyman.sources.schema import squeeze

_NAME = re.compile(r"(?i:(^|[ _-])(at|on|ts|dt|day|when)|date|time|timestamp)$|[a-z]At$")
_VALUE = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}|1\d{9}(\d{3})*(\.\d+)?$|20\d\d[01]\d[0-3]\d$"
)


def likely_time(context: Context, scan: Scan) -> str | None:
    """By its first values, or else by its name."""
    columns = [column for column in scan.types if not squeeze(column).endswith("id")]
    if not columns:
        return None
    texts = [f"cast({context.quote(c)} as {context.engine.text})" for c in columns]
    listed = ", ".join(f"{text} as text_{number}" for number, text in enumerate(texts))
    head = context.read(f"select {listed} from ({scan.sql}) as t limit 200")
    for column, values in zip(columns, head.values(), strict=True):
        verdicts = [bool(_VALUE.match(value.strip())) for value in values if value]
        if 2 * sum(verdicts) > len(verdicts):
            return column
    return next(filter(_NAME.search, columns), None)
