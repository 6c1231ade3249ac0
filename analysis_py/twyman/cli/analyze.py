"""`twyman analyze`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from twyman.cli.run import execute
from twyman.running.options import DEFAULT_CONFIG, DEFAULT_OUT, RunOptions

Many = list[str] | None


def _column(help: str) -> Any:
    return Option(metavar="COLUMN", help=help)


def analyze(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON Lines or Parquet, with users' values.")],
    variant: Annotated[str, _column("Holds each user's variant. Blank and NA are unassigned.")],
    control: Annotated[str, Option(metavar="NAME", help="The variant to compare with.")],
    user: Annotated[str | None, _column("Holds the user's id. [default: user_id, if any]")] = None,
    unit: Annotated[str | None, _column("What was randomised, such as an account.")] = None,
    metric: Annotated[
        Many, _column("Repeat for more; the first is primary. [default: numbers and booleans]")
    ] = None,
    lower_is_better: Annotated[Many, _column("A metric that should fall.")] = None,
    covariate: Annotated[Many, _column("Known before the experiment; reduces variance.")] = None,
    segment: Annotated[Many, _column("Also compare within each of its values.")] = None,
    quantile: Annotated[
        Many, Option(metavar="[COLUMN:]LEVEL", help="Such as revenue:p90, or 0.5 for all metrics.")
    ] = None,
    weights: Annotated[
        Many, Option(metavar="NAME=WEIGHT,...", help="The planned split, such as a=90,b=10.")
    ] = None,
    read: Annotated[
        Many, Option(metavar="KEY=VALUE", help="A source setting, such as encoding=latin-1.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for twyman.yml and the results.")] = DEFAULT_OUT,
) -> None:
    """Analyse a finished experiment from a file with a row, or several, per user."""
    from twyman.notebook.direct import in_memory
    from twyman.notebook.folder import analyze_into
    from twyman.starters.drafting import Request, draft_definitions, save
    from twyman.warehouse.duck import DuckWarehouse

    request = Request(
        file.name.split(".")[0],
        variant,
        control,
        user,
        unit,
        metrics=metric or (),
        lower_is_better=lower_is_better or (),
        covariates=covariate or (),
        segments=segment or (),
        quantiles=quantile or (),
        weights=weights or (),
        read=read or (),
    )
    with in_memory() as connection:
        location = {"path": os.path.abspath(file)}
        draft = draft_definitions(request, location, DuckWarehouse(connection))
    config = out / DEFAULT_CONFIG
    save(draft, config)
    print(*draft.notes, f"The definitions are in {config}.", sep="\n", file=sys.stderr)
    execute(RunOptions(config=config, out=out, accept_data_loss=("all",)), pipeline=analyze_into)
