"""Hashes of everything but the data that stored work depends on."""

import hashlib
from pathlib import Path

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


def activity_code() -> list[Path]:
    """What shapes the activity tables. Staged values are not code: each user's rows are hashed."""
    folders = ("models/staging", "models/activity", "dbt_project/macros")
    paths = [path for folder in folders for path in (PROJECT_DIR / folder).rglob("*.sql")]
    return sorted([*paths, PACKAGE_DIR / "plan" / "literals.py"])


def activity_signature(settings: Settings, staging: Staging) -> str:
    return digest(
        [path.read_bytes() for path in activity_code()],
        settings.model_dump(include=_ACTIVITY_SETTINGS),
        staging.events.columns,
        staging.types.get("observations"),
    )
