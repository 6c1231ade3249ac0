from types import SimpleNamespace

from twyman.definitions.document import Definitions
from twyman.plan.signatures import activity_code, activity_signature
from twyman.project import PACKAGE_DIR, PROJECT_DIR
from twyman.warehouse.dialect import DIALECTS


def test_only_what_shapes_the_activity_tables_rebuilds_them():
    paths = set(activity_code())

    assert set((PROJECT_DIR / "models" / "activity").glob("*.sql")) <= paths
    assert all(path.is_file() for path in paths)
    assert {path.parent for path in paths if path.suffix != ".sql"} == {PACKAGE_DIR / "plan"}
    assert not paths & set((PROJECT_DIR / "models" / "results").iterdir())


def test_naming_the_default_purchase_event_beside_a_preset_rebuilds_them():
    sources = {"events": {"path": "x", "preset": "segment"}, "assignments": {"path": "x"}}
    staging = SimpleNamespace(events=SimpleNamespace(columns={}), types={})

    vendors, own = (
        activity_signature(
            Definitions(sources=sources, settings=given), staging, DIALECTS["duckdb"]
        )
        for given in ({}, {"purchase_event": "purchase"})
    )

    assert vendors != own
