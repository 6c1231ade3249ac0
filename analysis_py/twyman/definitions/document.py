"""The whole definitions document, and the references between its parts."""

from functools import cache
from importlib.resources import files

import yaml
from pydantic import Field, TypeAdapter

from twyman.definitions.base import Strict
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import Metric
from twyman.definitions.settings import MAX_EXPERIMENTS, MAX_METRICS, Settings
from twyman.definitions.sizing import Sizing
from twyman.definitions.source import Source

ACTIVITY_TABLES = ("observations", "page_views", "sessions")
RESERVED_SOURCES = ("events", "assignments", "identities")


@cache
def library() -> dict[str, Metric]:
    text = files("twyman.definitions").joinpath("library.yml").read_text(encoding="utf-8")
    return TypeAdapter(dict[str, Metric]).validate_python(yaml.safe_load(text))


class Definitions(Strict):
    """Twyman's definitions: sources, settings, metrics and experiments."""

    include: list[str] | str = Field(
        [],
        exclude=True,  # they are merged in before this is read
        description="Files, folders or globs of more definitions, relative to this file.",
    )
    sources: dict[str, Source]
    settings: Settings = Settings()
    metrics: dict[str, Metric] = Field({}, max_length=MAX_METRICS)
    experiments: dict[str, Experiment] = Field({}, max_length=MAX_EXPERIMENTS)
    plans: dict[str, Sizing] = Field({}, max_length=MAX_EXPERIMENTS)

    @property
    def known_metrics(self) -> dict[str, Metric]:
        return library() | self.metrics

    @property
    def fact_tables(self) -> list[str]:
        """With any dimension tables, which only their columns tell apart."""
        others = {*RESERVED_SOURCES, *self.case_tables}
        return [name for name in self.sources if name not in others]

    @property
    def case_tables(self) -> list[str]:
        """Sources whose rows are evaluation cases, with no user or time."""
        stages = [e.stages for e in self.experiments.values() if e.stages]
        named = {gate.source for s in stages for gate in (s.offline, s.shadow) if gate}
        return [name for name in self.sources if name in named]

    @property
    def grade_tables(self) -> dict[str, str]:
        """Sources whose rows carry a review key, each with the experiment that it grades."""
        reviews = {name: e.review for name, e in self.experiments.items() if e.review}
        return {review.grades: name for name, review in reviews.items() if review.grades}

    @property
    def tables(self) -> list[str]:
        """What a metric's `of` can name."""
        return [*ACTIVITY_TABLES, "assignments", *self.fact_tables]

    def roles(self, experiment: Experiment) -> dict[str, str]:
        """The experiment's metrics in reading order. A primary that is a guardrail is primary."""
        roles = {experiment.primary: "primary"} if experiment.primary else {}
        for name in experiment.guardrails:
            roles.setdefault(name, "guardrail")
        for name in self.metrics if experiment.metrics is None else experiment.metrics:
            roles.setdefault(name, "secondary")
        return roles
