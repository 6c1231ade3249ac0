"""`twyman validate`."""

from twyman.cli.where import Config, ProfilesDir, ProjectDir, Target, options_for


def validate(
    config: Config = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
) -> None:
    """Check the definitions, and their SQL against the sources' columns. Builds nothing."""
    from twyman.checks.wording import counted
    from twyman.running import inspecting

    found = inspecting.validate(options_for(config, project_dir, profiles_dir, target))
    sources, metrics = counted(len(found.sources), "source"), counted(len(found.metrics), "metric")
    print(f"Valid: {sources}, {metrics} and {counted(len(found.experiments), 'experiment')}.")
