"""Tell times that are only dates, and so stand for their whole day."""

from twyman.sources.context import Context
from twyman.sources.spelling import SAMPLE_ROWS
from twyman.sources.values import local_to_utc, utc_to_local


def has_only_dates(context: Context, rows: str, time: str) -> bool:
    """Real times end the search at their first row."""
    if context.is_glance:
        rows = f"select * from ({rows}) as t limit {SAMPLE_ROWS}"

    def any_row(condition: str) -> bool:
        found = context.read(f"select 1 as found from ({rows}) as t where {condition} limit 1")
        return bool(found["found"])

    return not any_row(f"not {_starts_a_day(context, time)}") and any_row(f"{time} is not null")


def is_written_as_date(context: Context, text: str, time: str) -> str:
    """SQL for one row, in a column that mixes dates with times."""
    has_clock = context.matches(text, ".*:.*|[0-9]{9}.*")
    return f"case when {_starts_a_day(context, time)} then not {has_clock} else false end"


def _starts_a_day(context: Context, time: str) -> str:
    # Compared in UTC, since a day on which the clocks change may have no midnight.
    day = context.engine.local_time.format(x=f"cast({utc_to_local(context, time)} as date)")
    return f"({time} = {local_to_utc(context, day)})"
