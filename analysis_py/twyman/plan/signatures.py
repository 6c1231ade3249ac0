"""Hashes of everything but the data that stored work depends on."""

import hashlib
from functools import cache

from twyman.definitions.settings import Settings
from twyman.plan.staging import Staging
from twyman.project import PACKAGE_DIR, PROJECT_DIR

_ACTIVITY_SETTINGS = {
    "session_gap_minutes",
    "successful_click_seconds",
    "page_view_event",
    "click_event",
    "purchase_event",
    "query_event",
}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def code_signature() -> str:
    """Changes with any upgrade, so that nothing built by other code is ever reused."""
    paths = [*PACKAGE_DIR.rglob("*.py"), *(PROJECT_DIR / "expectations").glob("*")]
    paths += [
        path for name in ("models", "dbt_project") for path in (PROJECT_DIR / name).rglob("*.sql")
    ]
    return digest(*(path.read_bytes() for path in sorted(paths) if path.is_file()))


def activity_signature(settings: Settings, staging: Staging) -> str:
    return digest(
        code_signature(),
        settings.model_dump(include=_ACTIVITY_SETTINGS),
        staging.events.columns,
        staging.types.get("observations"),
    )
