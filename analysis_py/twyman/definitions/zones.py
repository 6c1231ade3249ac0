"""The project's time zone, in which starts are read and days are counted."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from twyman.errors import did_you_mean

_zones = cache(available_timezones)
_TIMES = ("start", "stopped")
_PARTS = ("stages", "canary", "full", "phases")


def _is_zone(name: Any) -> bool:
    return name == "UTC" or (isinstance(name, str) and name in _zones())


def known_zone(name: str) -> str:
    if not _is_zone(name):
        raise ValueError(f"unknown time zone '{name}'. {did_you_mean(name, sorted(_zones()))}")
    return name


def days_after(start: datetime, days: float, zone: str) -> datetime:
    """Counts by the local clock, so a day on which it changes has 23 or 25 hours."""
    return (start.astimezone(ZoneInfo(zone)) + timedelta(days)).astimezone(UTC)


def in_project_zone(document: Any) -> Any:
    """The document with its zone filled in, and an offset on each time that names none.

    What is malformed stays as it is, for validation to describe.
    """
    if not isinstance(document, dict) or not isinstance(document.get("settings", {}), dict):
        return document
    settings, experiments = document.get("settings", {}), document.get("experiments")
    zone = settings.get("timezone") or _find(document, "sources", "events", "timezone") or "UTC"
    if not _is_zone(zone):
        return document
    document = document | {"settings": settings | {"timezone": zone}}
    if isinstance(experiments, dict) and zone != "UTC":
        document["experiments"] = {
            name: _localised(entry, ZoneInfo(zone)) for name, entry in experiments.items()
        }
    return document


def _find(part: Any, *keys: str) -> Any:
    for key in keys:
        part = part.get(key) if isinstance(part, dict) else None
    return part


def _localised(part: Any, zone: ZoneInfo) -> Any:
    if isinstance(part, list):
        return [_localised(each, zone) for each in part]
    if not isinstance(part, dict):
        return part
    times = {key: _with_offset(part[key], zone) for key in _TIMES if key in part}
    return part | times | {key: _localised(part[key], zone) for key in _PARTS if key in part}


def _with_offset(given: Any, zone: ZoneInfo) -> Any:
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        return given
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
