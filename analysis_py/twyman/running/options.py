import json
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
    memory_limit: str | None = None  # DuckDB's, such as 4GB
    wait_seconds: float = 0  # for a warehouse that is in use
    accept_data_loss: tuple[str, ...] = ()  # experiments to compute from what is left, or "all"
    experiments: tuple[str, ...] = ()  # compute only these; the others keep their last results

    @property
    def has_own_warehouse(self) -> bool:
        """Whether the warehouse is the file in `out`, and not one that a profile names."""
        return not (self.project_dir or self.profiles_dir) and self.target in (None, "duckdb")

    @property
    def results_path(self) -> Path:
        return self.out / "results.duckdb"

    @property
    def warehouse_path(self) -> Path:
        return self.out / "warehouse.duckdb"

    @property
    def summary_path(self) -> Path:
        return self.out / "summary.json"

    @property
    def environment(self) -> dict[str, str]:
        """The variables through which the dbt project sees these options."""
        return {
            "TWYMAN_OUT": str(self.out.resolve()),
            "TWYMAN_CONFIG": str(self.config.resolve()) if self.config else "",
            "TWYMAN_AS_OF": self.as_of or "",
            "TWYMAN_ACCEPT_DATA_LOSS": json.dumps(self.accept_data_loss, ensure_ascii=False),
            "TWYMAN_EXPERIMENTS": json.dumps(self.experiments, ensure_ascii=False),
            "TWYMAN_EXPORT": "false",  # the pipeline publishes, the same way on every engine
        } | ({"TWYMAN_MEMORY_LIMIT": self.memory_limit} if self.memory_limit else {})


class RunFailed(Exception):
    """The run broke for a reason other than its definitions or input."""
