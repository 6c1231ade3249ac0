from twyman.plan.signatures import activity_code
from twyman.project import PACKAGE_DIR, PROJECT_DIR


def test_only_what_shapes_the_activity_tables_rebuilds_them():
    paths = set(activity_code())

    assert set((PROJECT_DIR / "models" / "activity").glob("*.sql")) <= paths
    assert all(path.is_file() for path in paths)
    assert {path.parent for path in paths if path.suffix != ".sql"} == {PACKAGE_DIR / "plan"}
    assert not paths & set((PROJECT_DIR / "models" / "results").iterdir())
