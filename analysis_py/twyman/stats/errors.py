"""The one way in which a statistic declines to answer."""

from typing import Literal

Status = Literal["insufficient_data", "invalid_input", "metric_error", "undefined", "zero_variance"]


class NotEstimable(ValueError):
    """The data cannot support an interval or a p-value.

    `status` is for tables and the message for people. Whatever can still be said is attached:
    each arm's observed value, the effect and the lift. Each is a finite float or None.
    """

    def __init__(
        self,
        status: Status,
        message: str,
        control_value: float | None = None,
        variant_value: float | None = None,
        effect: float | None = None,
    ) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message
        self.control_value = control_value
        self.variant_value = variant_value
        if effect is None and control_value is not None and variant_value is not None:
            effect = variant_value - control_value
        self.effect = effect
        self.lift = effect / abs(control_value) if effect is not None and control_value else None

    def __str__(self) -> str:
        return f"{self.status}: {self.message}"
