"""Each user's total of some rows, by the rules of the macro `reduced`."""

from typing import NamedTuple

import numpy as np

from twyman.plan.variables import or_zero


class Rows(NamedTuple):
    """The rows behind a total. For a wait, the values are hours from exposure."""

    reduction: str
    owners: np.ndarray
    values: np.ndarray
    times_us: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Rows":
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)
        return Rows(self.reduction, self.owners[chosen], self.values[chosen], self.times_us[chosen])

    def totals(self, users: int) -> np.ndarray:
        """NaN without rows."""
        totals = np.full(users, np.nan)
        if self.reduction in ("sum", "distinct"):
            weights = self.values if self.reduction == "sum" else self.is_new()
            totals[self.owners] = np.bincount(self.owners, weights, users)[self.owners]
            return totals
        is_by_time = self.reduction in ("first", "last")
        order = np.lexsort((self.values, self.times_us) if is_by_time else (self.values,))
        order = order[::-1] if self.reduction in ("max", "last") else order
        owners, best = np.unique(self.owners[order], return_index=True)
        totals[owners] = self.values[order[best]]
        return totals

    def is_new(self) -> np.ndarray:
        """Whether each row is its user's earliest with its value."""
        order = np.lexsort((self.times_us, self.values, self.owners))
        is_new = np.ones(len(order), bool)
        is_new[order[1:]] = (np.diff(self.owners[order]) != 0) | (np.diff(self.values[order]) != 0)
        return is_new

    def without_repeats(self) -> "Rows":
        """Rows whose totals over successive days can be `extended`: a value is new only once."""
        if self.reduction != "distinct":
            return self
        return self._replace(reduction="sum", values=self.is_new().astype(float))


def extended(reduction: str, so_far: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The totals of some rows and of later ones, together."""
    match reduction:
        case "max":
            return np.fmax(so_far, later)
        case "min" | "wait":
            return np.fmin(so_far, later)
        case "first":
            return np.where(np.isnan(so_far), later, so_far)
        case "last":
            return np.where(np.isnan(later), so_far, later)
    return np.where(np.isnan(later), so_far, or_zero(so_far) + later)
