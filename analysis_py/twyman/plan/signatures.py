"""Hashes of everything but the data that stored work depends on."""

import hashlib
from pathlib import Path

from twyman.definitions.document import Definitions
from twyman.plan.staging import Staging
from twyman.project import PACKAGE_DIR, PROJECT_DIR
from twyman.sources.event_names import is_purchase
from twyman.warehouse.dialect import Dialect

_ACTIVITY_SETTINGS = {
    "session_gap_minutes",
    "successful_click_seconds",
    "page_view_event",
    "click_event",
    "query_event",
}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def activity_code() -> list[Path]:
    """What shapes the activity tables. Staged values are not code: each user's rows are hashed."""
    folders = ("models/staging", "models/activity", "dbt_project/macros")
    paths = [path for folder in folders for path in (PROJECT_DIR / folder).rglob("*.sql")]
    return sorted([*paths, PACKAGE_DIR / "plan" / "literals.py"])


def activity_signature(definitions: Definitions, staging: Staging, dialect: Dialect) -> str:
    return digest(
        [path.read_bytes() for path in activity_code()],
        definitions.settings.model_dump(include=_ACTIVITY_SETTINGS),
        is_purchase(definitions, dialect),  # a preset has a say too
        staging.events.columns,
        staging.types.get("observations"),
    )
