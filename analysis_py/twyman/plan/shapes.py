"""The three shapes of a user's value: a total, a ratio of totals, and an average of rows."""

from dataclasses import dataclass
from typing import Literal

from twyman.definitions.metric import Cap
from twyman.plan.amounts import Amount
from twyman.plan.model import Aggregation, Estimand, Period, Window
from twyman.plan.registry import Registry, indicator


@dataclass(frozen=True)
class Shape:
    registry: Registry
    kind: Literal["total", "ratio", "average"]
    amounts: list[Amount]  # the numerator, then any denominator
    as_of_us: int
    cap: Cap | None = None

    @property
    def window(self) -> Window:
        """The window that closes last."""
        windows = [amount.rows.window for amount in self.amounts if amount.rows]
        return max(windows, key=lambda window: window.until_us or 0, default=Window())

    @property
    def population(self) -> str | None:
        until_us = self.window.until_us
        if until_us is None:
            return None
        return self.registry.population(f"exposed_us + {until_us} < {self.as_of_us}")

    @property
    def has_history(self) -> bool:
        return any(amount.rows for amount in self.amounts)

    def variable(self, sql: str) -> str:
        return self.registry.variable(self.registry.within(self.population, sql), extremes=True)

    def user_value(self, period: Period = "during") -> str:
        """Null where a user has none: a ratio over zero, or any value without a pre-period."""
        y, *rest = (amount.value(period) for amount in self.amounts)
        if rest:
            return f"{self.registry.dialect.cast(y, 'number')} / nullif({rest[0]}, 0)"
        if period == "before":
            return self.amounts[0].scaled(self.amounts[0].raw(period))
        return y

    def estimand(self, metric: str, aggregation: Aggregation, decides: bool = True) -> Estimand:
        uncapped = self._estimand(metric, aggregation, decides, cap=None)
        if self.cap is None:
            return uncapped
        capped = self._estimand(metric, aggregation, decides, self.cap)
        return capped.model_copy(update={"uncapped": uncapped})

    def _estimand(
        self, metric: str, aggregation: Aggregation, decides: bool, cap: Cap | None
    ) -> Estimand:
        outcomes = self._outcomes(aggregation, "during", cap)
        features = []
        if self.has_history:
            features = self._outcomes(aggregation, "before", cap)
            if self.amounts[0].is_flag and self.kind == "total":
                # How often is a better predictor than whether.
                features = [f"ln(1 + coalesce({self.amounts[0].raw('before')}, 0))"]
            features.append(self._has_rows("before"))
        return Estimand(
            metric=metric,
            aggregation=aggregation,
            decides=decides,
            outcomes=[self.variable(sql) for sql in outcomes],
            features=[self.registry.variable(sql) for sql in dict.fromkeys(features)],
            contributors=self.variable(self._has_rows("during"))
            if self.kind == "average"
            else None,
        )

    def _has_rows(self, period: Period) -> str:
        return indicator(f"{self.amounts[-1].raw(period)} is not null")

    def _ceiling(self, cap: Cap, period: Period) -> str:
        """The pre-period has a percentile of its own, since treatment moves the outcome's."""
        if cap.percentile is None:
            return self.registry.dialect.number(cap.value or 0)
        capped = (
            self.user_value(period) if self.kind == "average" else self.amounts[0].value(period)
        )
        positive = self.registry.within(
            self.population, f"case when {capped} > 0 then {capped} end"
        )
        return self.registry.percentiles(positive, [cap.percentile])[0]

    def _outcomes(self, aggregation: Aggregation, period: Period, cap: Cap | None) -> list[str]:
        ceiling = cap and self._ceiling(cap, period)

        def capped(sql: str) -> str:
            return f"case when {sql} > {ceiling} then {ceiling} else {sql} end" if ceiling else sql

        y, *rest = (amount.value(period) for amount in self.amounts)
        if not rest:
            return [capped(y)]
        d = rest[0]
        if self.kind == "ratio":
            # Both sides shrink together, so that a cap leaves the user's own ratio as it was.
            return [
                capped(y),
                f"case when {y} > {ceiling} then {d} * {ceiling} / ({y}) else {d} end"
                if ceiling
                else d,
            ]
        mean = capped(f"coalesce({self.user_value(period)}, 0)")
        if aggregation == "double":
            return [mean, self._has_rows(period)]
        return [f"{mean} * {d}" if ceiling else y, d]
