"""`twyman explain`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument

from twyman.cli.where import AsOf, Config, ProfilesDir, ProjectDir, Target, options_for


def explain(
    metric: Annotated[str, Argument(help="One of your metrics, or of the library's.")],
    config: Config = None,
    as_of: AsOf = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
) -> None:
    """Print a metric's definition in words, and SQL that gives each user's value."""
    from twyman.running import explaining

    options = options_for(config, project_dir, profiles_dir, target)
    print(explaining.explain(metric, replace(options, as_of=as_of)))
