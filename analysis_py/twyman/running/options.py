from dataclasses import dataclass
from pathlib import Path

DEFAULT_OUT = Path("twyman_out")
DEFAULT_CONFIG = Path("twyman.yml")


@dataclass(frozen=True)
class RunOptions:
    config: Path | None = DEFAULT_CONFIG  # None: the dbt project's own vars
    out: Path = DEFAULT_OUT
    as_of: str | None = None
    full_refresh: bool = False
    project_dir: Path | None = None  # a dbt project that installs Twyman; default: Twyman's own
    profiles_dir: Path | None = None
    target: str | None = None

    @property
    def results_path(self) -> Path:
        return self.out / "results.duckdb"

    @property
    def warehouse_path(self) -> Path:
        return self.out / "warehouse.duckdb"


class RunFailed(Exception):
    """The run broke for a reason other than its definitions or input."""
