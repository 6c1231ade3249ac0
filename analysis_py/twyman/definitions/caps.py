"""Caps, which pull each user's extreme value toward zero."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

from twyman.definitions.base import Strict
from twyman.definitions.settings import Positive, Share


def _read_limit(given: Any) -> dict[str, Any]:
    text = str(given).lower()
    if re.fullmatch(r"p(0\.\d+|[1-9]\d?(\.\d+)?)", text):
        return {"percentile": round(float(text[1:]) / 100, 12)}
    if not re.fullmatch(r"-?\d+(\.\d*)?(e\+?\d+)?", text):
        raise ValueError(f"write a percentile such as p99, or a fixed value, not '{given}'")
    if 0 < float(text) < 1:
        raise ValueError(f"write {{percentile: {text}}} or {{value: {text}}} to say which")
    return {"value": text}


class Limit(Strict):
    """One side of a cap: a percentile such as `p99`, a number, or one of these keys."""

    percentile: Share | None = Field(None, description="Of the values on this side of zero.")
    value: float | None = Field(None, description="A fixed limit, after `scale`.")

    @model_validator(mode="before")
    @classmethod
    def read_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Limit) else _read_limit(given)

    @model_validator(mode="after")
    def require_one(self) -> Self:
        if (self.percentile is None) == (self.value is None):
            raise ValueError("give either percentile or value")
        return self


class Cap(Strict):
    """A limit on the size of each user's value: `p99`, a number, or these keys."""

    percentile: Share | None = Field(None, description="On each side of zero, variants pooled.")
    value: Positive | None = Field(None, description="On each side of zero, after `scale`.")
    low: Limit | None = Field(None, description="For negative values, such as p1 or -500.")
    high: Limit | None = Field(None, description="For positive values, such as p99 or 500.")

    @model_validator(mode="before")
    @classmethod
    def read_shorthand(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Cap) else _read_limit(given)

    @model_validator(mode="after")
    def require_one_form(self) -> Self:
        if (
            sum(form is not None for form in (self.percentile, self.value, self.low or self.high))
            != 1
        ):
            raise ValueError("give either percentile or value, or else low, high or both")
        if self.low and (self.low.value or 0) > 0:
            raise ValueError(f"low limits negative values, so write -{self.low.value:g}")
        if self.high and self.high.value is not None and self.high.value <= 0:
            raise ValueError("high limits positive values, so it must be above zero")
        if self.upper and (self.upper.percentile or 1) < 0.5:
            raise ValueError("that would cap most values. Write a high percentile, such as p99")
        return self

    @property
    def upper(self) -> Limit | None:
        """A percentile is of the positive values."""
        if self.low or self.high:
            return self.high
        return Limit(percentile=self.percentile, value=self.value)

    @property
    def lower(self) -> Limit | None:
        """A percentile is of the negative values' sizes, so p1 gives 0.99. A value is signed."""
        if self.low and (level := self.low.percentile):
            return Limit(percentile=round(max(level, 1 - level), 12))
        if self.low or self.high:
            return self.low
        return Limit(percentile=self.percentile, value=self.value and -self.value)
