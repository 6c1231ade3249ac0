"""Where the dbt project and the suites are: inside the wheel, or else in the checkout."""

from pathlib import Path

PACKAGE_DIR = Path(__file__).parent
_BUNDLED = PACKAGE_DIR / "dbt"
PROJECT_DIR = _BUNDLED if _BUNDLED.is_dir() else PACKAGE_DIR.parents[1]
