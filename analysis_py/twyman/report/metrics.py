"""How a metric is named, and how its values are written."""

from typing import Any, NamedTuple

from twyman.report.wording import number, percent

_CURRENCIES = ("$", "€", "£", "¥", "₹")


class Metric(NamedTuple):
    """Results stored without `experiment_metrics` know only its name."""

    name: str
    label: str
    unit: str | None = None
    scale: float | None = None
    description: str | None = None
    definition: str | None = None

    @classmethod
    def of(cls, row: Any) -> "Metric":
        words = row.description, row.definition
        return cls(row.metric, row.label or row.metric, row.unit, row.scale, *words)

    @property
    def gloss(self) -> str:
        return self.description or self.definition or ""

    @property
    def factor(self) -> int:
        """From a stored value to one in `unit`."""
        return 100 if self.unit == "%" and self.scale != 100 else 1

    def value(self, value: float | None) -> str:
        if value is None or not self.unit:
            return number(value)
        if self.unit == "%":
            return percent(value * self.factor / 100, digits=3)
        return self._with_unit(value, "-" if value < 0 else "")

    def difference(self, value: float | None) -> str:
        """Signed. Between shares it is in points, which no one takes for a lift."""
        if value is None or not self.unit:
            return number(value, "+")
        if self.unit == "%":
            return f"{value * self.factor:+.3g} points"
        return self._with_unit(value, "-" if value < 0 else "+")

    def _with_unit(self, value: float, sign: str) -> str:
        size = abs(value)
        if self.unit not in _CURRENCIES:
            return f"{sign}{number(size)} {self.unit}"
        return f"{sign}{self.unit}{f'{size:.2f}' if 1 <= size < 1000 else number(size)}"
