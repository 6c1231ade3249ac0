"""`twyman plan`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from twyman.definitions.defaults import ALPHA, MAX_WEEKS, MIN_DAYS, MIN_WEEKS, POWER
from twyman.definitions.shares import read_alpha, read_change, read_power, read_share, write_change
from twyman.errors import InputError
from twyman.running.options import DEFAULT_CONFIG, RunOptions
from twyman.sizing.from_rates import RatePlan


def _share(option: str, help: str, read: Callable[[str], Any] = read_share) -> Any:
    def parse(given: str) -> float:
        try:
            share = read(given)
        except ValueError as error:
            raise InputError(f"{option}: {error}.") from error
        if not (isinstance(share, float) and 0 < share <= 1):
            raise InputError(f"{option}: write a share such as 0.05 or 5%, not '{given}'.")
        return share

    return Option(option, parser=parse, metavar="SHARE", help=help)


def plan(
    baseline: Annotated[
        float | None, _share("--baseline", "Today's rate, such as 0.12 or 12%.")
    ] = None,
    target: Annotated[float | None, _share("--target", "The rate worth detecting.")] = None,
    daily: Annotated[
        float | None, Option("--daily-traffic", "--daily", min=1e-9, help="Events a day.")
    ] = None,
    share: Annotated[float, _share("--share", "The share of events that carry the metric.")] = 1,
    design_effect: Annotated[
        float, Option(min=1, help="Variance inflation from clustering by user.")
    ] = 1,
    metric: Annotated[str | None, Option(help="Plan this metric from your own history.")] = None,
    mde: Annotated[
        float | None, _share("--mde", "The relative change worth detecting.", read_change)
    ] = None,
    traffic_share: Annotated[
        float, _share("--traffic-share", "The share of users who take part.")
    ] = 1,
    weights: Annotated[str, Option(help="The split, control first, such as 90,10.")] = "1,1",
    alpha: Annotated[
        float | None, _share("--alpha", f"[default: {ALPHA}, or the settings']", read_alpha)
    ] = None,
    power: Annotated[
        float | None, _share("--power", f"[default: {POWER}, or the settings']", read_power)
    ] = None,
    min_weeks: Annotated[int, Option(min=1)] = MIN_WEEKS,
    max_weeks: Annotated[int, Option(min=1, help="Longer is not feasible.")] = MAX_WEEKS,
    early_stopping: Annotated[
        bool, Option("--early-stopping", help="Give the longest length, and the expected one.")
    ] = False,
    min_days: Annotated[float, Option(min=1, help="Before an early stop.")] = MIN_DAYS,
    config: Annotated[Path, Option(help="The definitions, for --metric.")] = DEFAULT_CONFIG,
    as_of: Annotated[str | None, Option(help="Ignore history from this time on.")] = None,
) -> None:
    """Say how large and how long an experiment must be."""
    given = {name: x for name, x in {"alpha": alpha, "power": power}.items() if x is not None}
    try:
        split = tuple(float(weight) for weight in weights.split(","))
        if baseline is not None and target is not None and metric is None:
            events = daily and daily * share * traffic_share
            levels = given.get("alpha", ALPHA), given.get("power", POWER)
            first_day = min_days if early_stopping else 0.0
            rates = RatePlan(
                baseline,
                target,
                split,
                design_effect,
                *levels,
                events,
                min_weeks,
                max_weeks,
                first_day,
            )
            echo("\n".join(rates.explain()))
            return
    except ValueError as error:
        raise InputError(f"{error}.") from error
    if metric is None or mde is None or baseline is not None:
        raise InputError("Give either --baseline and --target, or --metric and --mde.")
    sizing = {
        "metric": metric,
        "mde": write_change(mde),
        "weights": split,
        "traffic_share": traffic_share,
        "early_stopping": early_stopping and {"min_days": min_days},
    }
    sizing |= {"min_weeks": min_weeks, "max_weeks": max_weeks}
    echo(_from_history(config, as_of, sizing, given))


def _from_history(
    config: Path, as_of: str | None, sizing: dict[str, Any], settings: dict[str, float]
) -> str:
    """Runs the pipeline on the same sources with nothing but this plan, and keeps nothing."""
    import json
    import tempfile

    import duckdb

    from twyman.definitions.loading import load_definitions
    from twyman.running.pipeline import run_pipeline

    definitions = load_definitions(config)
    unused = {*definitions.case_tables, *definitions.grade_tables}
    document = definitions.model_dump(mode="json", exclude={"experiments"})
    document["sources"] = {name: s for name, s in document["sources"].items() if name not in unused}
    document["metrics"] = {
        name: m for name, m in document["metrics"].items() if m.get("of") not in unused
    }
    document["settings"] |= settings | {"expectations": None}
    document["plans"] = {"plan": sizing}
    for source in document["sources"].values():
        paths = [source["path"]] if isinstance(source["path"], str) else source["path"]
        source["path"] = paths and [
            p if "://" in p else str(config.resolve().parent / Path(p).expanduser()) for p in paths
        ]
    with tempfile.TemporaryDirectory() as scratch:
        options = RunOptions(Path(scratch, "twyman.yml"), Path(scratch), as_of)
        Path(scratch, "twyman.yml").write_text(json.dumps(document, ensure_ascii=False), "utf-8")
        run_pipeline(options)
        with duckdb.connect(options.results_path, read_only=True) as results:
            return results.sql("select message from experiment_plans").fetchall()[0][0]
