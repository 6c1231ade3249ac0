"""Segments and covariates: what is known of a user apart from the outcome."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from twyman.plan.clock import DAY
from twyman.plan.shapes import Shape
from twyman.plan.variables import (
    Column,
    Commonest,
    Period,
    Variable,
    apply,
    is_known,
    or_zero,
    steps,
)
from twyman.stats.features import STEP_LEVELS

# A categorical covariate's commonest values each get a feature; the rest share one level.
CATEGORY_LEVELS = 12
MISSING = "(missing)"


class Labels(NamedTuple):
    """A text for each user, as a position among `names`."""

    codes: np.ndarray
    names: list[str]

    def equal(self, name: str | None) -> np.ndarray:
        return self.codes == (self.names.index(name) if name in self.names else -1)


class Grouping(NamedTuple):
    """A segmentation: by a text column, or else by where a metric's value falls among edges."""

    column: str | None
    shape: Shape | None = None
    period: Period = "before"
    edges: tuple[float, ...] = ()

    @property
    def labels(self) -> Column | Variable:
        if self.shape is None:
            return Column(self.column or "")
        if self.shape.kind == "total":
            return apply(_between, self.shape.amounts[0].value(self.period), self.edges)
        return apply(_between, self.shape.user_value(self.period), self.edges)


def _between(values: np.ndarray, edges: tuple[float, ...]) -> Labels:
    inner = (f"{low:.15g} to under {high:.15g}" for low, high in pairwise(edges))
    names = [f"under {edges[0]:.15g}", *inner, f"{edges[-1]:.15g} or more", MISSING]
    return Labels(np.searchsorted(edges, values, "right") + np.isnan(values), names)


class Covariate(NamedTuple):
    column: str
    kind: Literal["category", "number", "boolean"]
    name: str = ""
    is_current: bool = False  # from a dimension table, so treatment may have moved it
    levels: int = CATEGORY_LEVELS

    def features(self, *, as_steps: bool) -> list[Variable]:
        """Quantiles take a number as steps, which suit any shape of dependence."""
        column = Column(self.column)
        if self.kind == "category":
            ranks = range(self.levels)
            return [apply(Labels.equal, column, Commonest(column, rank)) for rank in ranks]
        if as_steps and self.kind == "number":
            return steps(apply(np.asarray, column), STEP_LEVELS)
        return [apply(or_zero, column), apply(is_known, column)]


class Slots(NamedTuple):
    """What is known of a switchback's time slots beforehand."""

    region: Covariate
    previous: str  # the column with the variant of the slot before
    starts_us: int
    step_us: int  # slots that start within one step share a time of day

    @property
    def regions(self) -> list[Variable]:
        return self.region.features(as_steps=False)

    @property
    def times(self) -> list[Variable]:
        """0/1 for each time of day, and for each day of the week."""
        since_us = apply(np.subtract, Column("exposed_us"), self.starts_us)
        hour = apply(np.floor_divide, apply(np.mod, since_us, DAY), self.step_us)
        day = apply(np.mod, apply(np.floor_divide, since_us, DAY), 7)
        hours = [apply(np.equal, hour, number) for number in range(1, -(-DAY // self.step_us))]
        return hours + [apply(np.equal, day, number) for number in range(1, 7)]

    def after(self, variants: list[str]) -> list[Variable]:
        """0/1 for following no slot, and then for following each variant but control."""
        return [apply(Labels.equal, Column(self.previous), v) for v in (MISSING, *variants[1:])]
