"""The whole definitions document, and the references between its parts."""

from functools import cache
from importlib.resources import files

import yaml
from pydantic import Field, TypeAdapter

from twyman.definitions.base import Strict
from twyman.definitions.experiment import Experiment
from twyman.definitions.metric import Metric
from twyman.definitions.settings import MAX_EXPERIMENTS, MAX_METRICS, Settings
from twyman.definitions.source import Source

ACTIVITY_TABLES = ("observations", "page_views", "sessions")
RESERVED_SOURCES = ("events", "assignments", "identities")


@cache
def library() -> dict[str, Metric]:
    text = files("twyman.definitions").joinpath("library.yml").read_text(encoding="utf-8")
    return TypeAdapter(dict[str, Metric]).validate_python(yaml.safe_load(text))


class Definitions(Strict):
    """Twyman's definitions: sources, settings, metrics and experiments."""

    sources: dict[str, Source]
    settings: Settings = Settings()
    metrics: dict[str, Metric] = Field({}, max_length=MAX_METRICS)
    experiments: dict[str, Experiment] = Field({}, max_length=MAX_EXPERIMENTS)

    @property
    def known_metrics(self) -> dict[str, Metric]:
        return library() | self.metrics

    @property
    def fact_tables(self) -> list[str]:
        return [name for name in self.sources if name not in RESERVED_SOURCES]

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
