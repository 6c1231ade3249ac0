"""One whole run: check the definitions, build, publish."""

from twyman.definitions.loading import load_definitions
from twyman.running.options import RunOptions
from twyman.running.progress import OnProgress, ignore_progress


def run_pipeline(options: RunOptions, on_progress: OnProgress = ignore_progress) -> None:
    """Leaves results.duckdb in `options.out`. Raises InputError or RunFailed."""
    if options.config:
        load_definitions(options.config)  # most mistakes show before dbt has even loaded

    from twyman.running.building import build
    from twyman.running.publishing import publish

    options.out.mkdir(parents=True, exist_ok=True)
    publish(build(options, on_progress), options.results_path)
