"""Kinds of value that several parts of the definitions share."""

from datetime import UTC, date, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from twyman.definitions.settings import MAX_DAYS, MAX_VARIANTS, Positive


def _iso_time(given: Any) -> Any:
    # Pydantic would read 20260302 as seconds since 1970.
    try:
        return given if isinstance(given, date) else datetime.fromisoformat(str(given))
    except ValueError:
        example = "2026-03-02 or 2026-03-02T09:00+01:00"
        raise ValueError(f"write a time such as {example}, not '{given}'") from None


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Instant = Annotated[datetime, BeforeValidator(_iso_time), AfterValidator(_in_utc)]
Days = Annotated[float, Field(gt=0, le=MAX_DAYS)]
Weights = Annotated[dict[str, Positive], Field(min_length=2, max_length=MAX_VARIANTS)]
