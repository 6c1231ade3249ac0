"""Inside the pipeline a time is microseconds since 1970, UTC: exact, and alike on every engine."""

from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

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


class Calendar(NamedTuple):
    """Local days, numbered from 1970. Each offset from UTC holds until the next change."""

    changes_us: tuple[int, ...]
    offsets_us: tuple[int, ...]

    @classmethod
    def of(cls, zone: str, since_us: int, until_us: int) -> "Calendar":
        """Exact between those times."""

        def offset_at(micros: int) -> int:
            local = (_EPOCH + timedelta(microseconds=micros)).astimezone(ZoneInfo(zone))
            return (local.utcoffset() or timedelta()) // timedelta(microseconds=1)

        changes, offsets = [], [offset_at(since_us)]
        for midnight in range(since_us // DAY * DAY + DAY, until_us + DAY, DAY):
            if (offset := offset_at(midnight)) != offsets[-1]:
                moments = range(midnight - DAY, midnight + 1, 15 * MINUTE)
                changes.append(next(at for at in moments if offset_at(at) == offset))
                offsets.append(offset)
        return cls(tuple(changes), tuple(offsets))

    def day_of(self, micros: int) -> int:
        return (micros + self.offsets_us[bisect_right(self.changes_us, micros)]) // DAY

    def start_of(self, day: int) -> int:
        midnights = (day * DAY - offset for offset in self.offsets_us)
        return min(midnight for midnight in midnights if self.day_of(midnight) >= day)

    def span(self, since_us: int, until_us: int) -> range:
        """The days that hold any of that time. `until_us` is exclusive."""
        return range(self.day_of(since_us), self.day_of(until_us - 1) + 1)
