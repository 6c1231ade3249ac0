"""Judge from a sample what a column of text holds, and how its numbers and dates are spelt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from twyman.sources.context import FILE, Context, shape
from twyman.sources.locating import with_line

SAMPLE_ROWS = 20_000

# These patterns must mean the same in Python and on every engine.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "nat", "\\n", "-", ".")
TRUE, FALSE = ("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0")
_GAPS = " '\u00a0\u202f\u2019"
NUMBERS = {
    mark: f"[-+\u2212]?(([0-9]+|[1-9][0-9]{{0,2}}([{group}{_GAPS}][0-9]{{3}})+)([{mark}][0-9]*)?"
    f"|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    for mark, group in ((".", ","), (",", "."))
}
CODE = "0[0-9]+|[0-9]{16,}"  # digits that a number would change
ISO_DATE = "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
ISO_CLOCK = "[T ][0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
ISO_UTC = "Z| UTC|[+]00(:?00)?"
ISO_ZONE = " ?[-+][0-9]{2}(:?[0-9]{2})?| [A-Za-z]+/[A-Za-z_/]+"
_ISO = f"{ISO_DATE}({ISO_CLOCK}({ISO_UTC}|{ISO_ZONE})?)?"
_DAY, _LATE_DAY, _YEAR_ON = "[0-9]{1,2}", "(1[3-9]|2[0-9]|3[01])", "[0-9]{4}([ ,].*)?"
_DATES = {
    f"{_DAY}[.]{_DAY}[.]{_YEAR_ON}": "%d.%m.%Y",
    f"{_DAY} [A-Za-z]{{3}} {_YEAR_ON}": "%d %b %Y",
    f"{_DAY}-[A-Za-z]{{3}}-{_YEAR_ON}": "%d-%b-%Y",
    f"{_DAY} [A-Za-z]{{4,9}} {_YEAR_ON}": "%d %B %Y",
    f"[A-Za-z]{{3}} {_DAY}, {_YEAR_ON}": "%b %d, %Y",
    f"[A-Za-z]{{4,9}} {_DAY}, {_YEAR_ON}": "%B %d, %Y",
    f"{ISO_DATE} .* [AaPp][Mm]": "%Y-%m-%d",
}
_EITHER_ORDER = f"{_DAY}[-/]{_DAY}[-/]{_YEAR_ON}"
_CLOCKS = (" %H:%M:%S", " %H:%M", "", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
_EITHER_MARK = "[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_ANY_NUMBER = "|".join(NUMBERS.values())

Guess = Literal["text", "number", "boolean", "time", "json", "empty"]


@dataclass(frozen=True)
class Sample:
    """Some values of one text column, with the means to search the rest."""

    context: Context
    label: str
    rows_sql: str
    column: str
    values: Counter[str]

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self.values))

    def mostly(self, values: Sequence[str]) -> bool:
        """Nine in ten, or in a small file all but one: a stray word does not change a type."""
        count, total = sum(self.values[value] for value in values), self.values.total()
        return count >= 0.9 * total or 2 <= count == total - 1

    def search(self, pattern: str, unless: str | None = None) -> str | None:
        """A value that fits the pattern, from the sample or else from the whole source."""
        for value in self.matching(pattern):
            if not (unless and re.fullmatch(unless, value)):
                return value
        condition = self.context.matches(self.column, pattern)
        if unless:
            condition += f" and not {self.context.matches(self.column, unless)}"
        sql = f"select {self.column} as found from ({self.rows_sql}) as t where {condition} limit 1"
        return next(iter(self.context.read(sql)["found"]), None)

    def describe(self, value: str) -> str:
        """A value's shape and place, since no message may show the value itself."""
        is_it = f"trim({self.column}) = {self.context.text(value.strip())}"
        places = f"select {FILE} from ({self.rows_sql}) as t where {is_it}"
        files = self.context.read(f"{places} limit 1")[FILE]
        place = [f" ({with_line(file, places, self.context.warehouse, FILE)})" for file in files]
        return f"a value like {shape(value)}{''.join(place)}"


def take_samples(context: Context, rows_sql: str, labels: dict[str, str]) -> dict[str, Sample]:
    """Sample each column (its SQL name, and its name for users), leaving out missing values."""
    values: dict[str, Counter[str]] = {}
    pending, condition = list(labels), "true"
    while pending:
        outputs = ", ".join(f"{column} as c{i}" for i, column in enumerate(pending))
        rows = context.read(
            f"select {outputs} from ({rows_sql}) as t where {condition} limit {SAMPLE_ROWS}"
        )
        for column, cells in zip(pending, rows.values(), strict=True):
            present = (cell.strip() for cell in cells if cell is not None)
            values[column] = Counter(cell for cell in present if cell.lower() not in MISSING)
        # Columns that were blank so far may start later, so look again for rows that hold them.
        blank = [column for column in pending if not values[column]]
        is_stuck = condition != "true" and blank == pending
        pending = [] if len(rows["c0"]) < SAMPLE_ROWS or is_stuck else blank
        condition = " or ".join(f"not {is_missing(context, column)}" for column in pending)
    return {c: Sample(context, label, rows_sql, c, values[c]) for c, label in labels.items()}


def is_missing(context: Context, sql: str) -> str:
    # DuckDB turns a long IN list into a join, which would run on good rows too.
    return context.matches(f"lower(trim({sql}))", "|".join(map(re.escape, MISSING)))


def guess_type(sample: Sample) -> Guess:
    if not sample.values:
        return "empty"
    flags = [value for value in sample.values if value.lower() in TRUE + FALSE]
    words = [flag for flag in flags if flag.isalpha()]
    # A lone F or NO is more likely a gender or a country than a column of falsehoods.
    is_code = len(words) == 1 and words[0] in ("F", "T", "N", "Y", "NO", "f", "t", "n", "y")
    if sample.mostly(flags) and sum(sample.values[word] for word in words) > 0 and not is_code:
        return "boolean"
    if sample.mostly(sample.matching(f"{_ANY_NUMBER}|(?i:nan|[-+]?inf(inity)?)")):
        # Versions 1.1 and 1.10 differ.
        is_version = sample.label.lower().endswith("version") and sample.matching(r"\d+\.\d+")
        return "text" if sample.matching(CODE) or is_version else "number"
    if sample.mostly(sample.matching("|".join([_ISO, _EITHER_ORDER, *_DATES]))):
        return "time"
    return "json" if sample.mostly(sample.matching(r'(?s)\{\s*["}].*|\[.*\]')) else "text"


def decimal_mark(sample: Sample, separators: frozenset[str]) -> str | None:
    """The column's decimal mark, or None when it holds only plain numbers."""
    if given := sample.context.source.decimal_mark:
        return given
    point, comma = (set(sample.matching(NUMBERS[mark])) for mark in ".,")
    mark = _usual_mark(sample, separators, point, comma)
    if mark and (";" in separators or comma - point):
        _require_one_mark(sample, mark, is_one_layout=len(separators) < 2)
    return mark


def _require_one_mark(sample: Sample, mark: str, is_one_layout: bool) -> None:
    """One file's decimal mark says nothing of the 1.200 in a file that was saved otherwise."""
    context, x = sample.context, sample.column
    fits, fits_other = (context.matches(x, NUMBERS[m]) for m in (mark, ".,".replace(mark, "")))
    files = context.read(
        f"select count(case when {fits} and not {fits_other} then 1 end) as agreeing, "
        f"count(case when {fits_other} and not {fits} then 1 end) as differing, "
        f"min(case when {context.matches(x, _EITHER_MARK)} then {x} end) as doubtful "
        f"from ({sample.rows_sql}) as t where {context.matches(x, '.*[.,].*')} group by {FILE}"
    )
    counts = list(zip(*files.values(), strict=True))
    is_mixed = not is_one_layout or any(differing > agreeing for agreeing, differing, _ in counts)
    for agreeing, differing, doubtful in counts:
        if is_mixed and doubtful and agreeing <= differing:
            raise context.error(
                "decimal_mark",
                f"column {sample.label} holds {sample.describe(doubtful)}, which may be a "
                "fraction or thousands, and the files are not all saved alike. Save them with "
                "one decimal mark, and set `decimal_mark` to it.",
            )


def _usual_mark(
    sample: Sample, separators: frozenset[str], point: set[str], comma: set[str]
) -> str | None:
    if point != comma:
        return "." if len(point) >= len(comma) else ","
    # 1,234 is always in doubt. 1.234 is only where semicolons hint at a decimal comma.
    is_continental = ";" in separators
    doubtful = sorted(value for value in point if "," in value or (is_continental and "." in value))
    if not doubtful and not is_continental:
        return "." if any(not value.lstrip("-").isdigit() for value in point) else None
    for mark, other in ((",", "."), (".", ",")):
        if sample.search(NUMBERS[mark], unless=NUMBERS[other]):
            return mark
    if example := sample.search("[-+]?[0-9]{1,3}[.,][0-9]{3}"):
        raise sample.context.error(
            "decimal_mark",
            f"column {sample.label} holds {sample.describe(example)}, which may be a fraction or "
            'thousands. Set `decimal_mark` to "." or ",".',
        )
    return "."


def date_formats(sample: Sample) -> list[str]:
    """The strptime formats that the column needs beside ISO 8601."""
    if given := sample.context.source.date_format:
        return [given] if isinstance(given, str) else given
    dates = [date for pattern, date in _DATES.items() if sample.matching(pattern)]
    if either := sample.matching(_EITHER_ORDER):
        order = _day_and_month_order(sample, either[0])
        dates += [mark.join(order) for mark in "/-" if any(mark in value[:3] for value in either)]
    if sample.matching("(19|20)[0-9]{2}[01][0-9][0-3][0-9]"):
        dates.append("%Y%m%d")
    return [date + clock for date in dates for clock in _CLOCKS]


def _day_and_month_order(sample: Sample, example: str) -> tuple[str, ...]:
    day_first = sample.search(f"{_LATE_DAY}[-/]{_DAY}[-/]{_YEAR_ON}")
    month_first = sample.search(f"{_DAY}[-/]{_LATE_DAY}[-/]{_YEAR_ON}")
    if bool(day_first) != bool(month_first):
        return ("%d", "%m", "%Y") if day_first else ("%m", "%d", "%Y")
    mark = "/" if "/" in example else "-"
    clock = ["", " %H:%M", " %H:%M:%S"][min(example.count(":"), 2)]
    if example.upper().endswith("M"):
        clock = clock.replace("%H", "%I") + " %p"
    shown = sample.describe(day_first or example)
    if month_first:
        shown += f" that starts with its day, and {sample.describe(month_first)} that does not"
    raise sample.context.error(
        "date_format",
        f"column {sample.label} holds {shown}, so the day or the month may come first. Set "
        f'`date_format` to "%d{mark}%m{mark}%Y{clock}" or "%m{mark}%d{mark}%Y{clock}".',
    )
