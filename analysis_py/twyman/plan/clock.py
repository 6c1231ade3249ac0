"""Inside the pipeline a time is microseconds since 1970, UTC: exact, and alike on every engine."""

from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NEVER = 2**62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def from_micros(micros: int) -> datetime:
    """As the tables hold it: in UTC, without a zone."""
    return (_EPOCH + timedelta(microseconds=micros)).replace(tzinfo=None)
