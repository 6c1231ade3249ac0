"""The pipeline's estimators, for arrays in memory.

Arguments that make no sense raise `ValueError`. Data that cannot support an estimate give a
`Result` whose `status` says why.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from twyman.stats import means, quantiles
from twyman.stats.effect import Effect, critical_z, variance_reduction
from twyman.stats.errors import NotEstimable
from twyman.stats.features import linear_features, step_features
from twyman.stats.moments import Moments
from twyman.stats.published import published_quantile_effect

Estimator = Literal["calibrated", "published"]


@dataclass(frozen=True)
class Result:
    """Treated minus control, with both arms' values as observed.

    Unless `status` is "ok", `message` explains, and there is no standard error, interval or
    p-value. Whatever is unknown is None and an unbounded end is infinite; nothing is NaN.
    `variance_reduction` is the share of the effect's variance that the covariates removed.
    """

    status: str
    control_value: float | None = None
    variant_value: float | None = None
    effect: float | None = None
    lift: float | None = None
    std_error: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None
    variance_reduction: float | None = None
    message: str | None = None


def mean_effect(
    y: ArrayLike,
    treated: ArrayLike,
    denominator: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    *,
    alpha: float = 0.05,
) -> Result:
    """The effect on the mean of `y`, or with a `denominator` on sum(y) / sum(denominator).

    Every argument has one entry per user. `covariates`, a vector or a table, must be fixed before
    exposure; NaN marks a missing one and keeps the user.

    >>> round(mean_effect([1, 2, 3, 2, 4, 6], [0, 0, 0, 1, 1, 1]).p_value, 6)
    0.220881
    """
    z, is_treated = _critical(alpha), _treatment(treated)
    outcomes = [_vector(y, "y", len(is_treated))]
    if denominator is not None:
        outcomes.append(_vector(denominator, "denominator", len(is_treated)))
    columns = outcomes + linear_features(_covariates(covariates, len(is_treated)))
    arms = [
        Moments.from_arrays(*(column.take(arm) for column in columns), third=len(outcomes))
        for arm in (np.flatnonzero(~is_treated), np.flatnonzero(is_treated))
    ]
    estimate = partial(means.mean_effect, arms, ratio=denominator is not None)
    return _result(estimate, partial(estimate, adjust=False), z)


@overload
def quantile_effect(
    y: ArrayLike,
    treated: ArrayLike,
    p: float,
    covariates: ArrayLike | None = None,
    users: ArrayLike | None = None,
    estimator: Estimator = "calibrated",
    *,
    alpha: float = 0.05,
) -> Result: ...


@overload
def quantile_effect(
    y: ArrayLike,
    treated: ArrayLike,
    p: Sequence[float] | np.ndarray,
    covariates: ArrayLike | None = None,
    users: ArrayLike | None = None,
    estimator: Estimator = "calibrated",
    *,
    alpha: float = 0.05,
) -> list[Result]: ...


def quantile_effect(
    y: ArrayLike,
    treated: ArrayLike,
    p: float | Sequence[float] | np.ndarray,
    covariates: ArrayLike | None = None,
    users: ArrayLike | None = None,
    estimator: Estimator = "calibrated",
    *,
    alpha: float = 0.05,
) -> Result | list[Result]:
    """The effect on the p-quantile of `y`; for a sequence of levels, a list of results.

    `treated` and `covariates` have one entry per user. So has `y`, unless `users` is given: then
    `y` has one per event, and `users` holds each event's position in `treated`. For events the
    best covariates are a user's pre-period count of events, and their count at or under the
    pre-period's p-quantile.

    `estimator="published"` is Udemy's estimator, a yardstick for one value per user.
    """
    z, is_treated = _critical(alpha), _treatment(treated)
    levels = _vector(np.atleast_1d(p), "p").tolist()
    if not all(0 < level < 1 for level in levels):
        raise ValueError(f"p must lie between 0 and 1, such as 0.75 for p75, not {p}")
    values = _vector(y, "y", len(is_treated) if users is None else None)
    columns = _covariates(covariates, len(is_treated))

    if estimator == "calibrated":
        owners = None if users is None else _positions(users, len(values), len(is_treated))
        features = step_features(columns, with_linear=users is not None)
        by_level = quantiles.quantile_arms(
            values, (~is_treated, is_treated), levels, features, owners
        )
        estimates = [
            partial(quantiles.quantile_effect, arms, level)
            for arms, level in zip(by_level, levels, strict=True)
        ]
        results = [_result(one, partial(one, adjust=False), z) for one in estimates]
    elif estimator != "published":
        raise ValueError(f"estimator must be 'calibrated' or 'published', not {estimator!r}")
    elif users is not None:
        raise ValueError("the published estimator takes one value per user, so leave out users")
    else:
        fit = partial(published_quantile_effect, values, is_treated)
        features = linear_features(columns)
        results = [_result(partial(fit, at, features), partial(fit, at, []), z) for at in levels]
    return results if np.ndim(p) else results[0]


def _result(adjusted: Callable[[], Effect], plain: Callable[[], Effect], z: float) -> Result:
    try:
        effect = adjusted()
        unadjusted = plain() if effect.kept_features else effect
    except NotEstimable as gap:
        known = gap.control_value, gap.variant_value, gap.effect, gap.lift
        return Result(gap.status, *known, message=gap.message)
    interval, lifts = effect.interval(z=z), effect.lift_interval(z=z)
    return Result(
        status="ok",
        control_value=effect.control_value,
        variant_value=effect.variant_value,
        effect=effect.effect,
        lift=effect.lift,
        std_error=effect.std_error,
        ci_low=interval.low,
        ci_high=interval.high,
        p_value=effect.p_value,
        lift_low=lifts.low if lifts else None,
        lift_high=lifts.high if lifts else None,
        variance_reduction=variance_reduction(effect, unadjusted),
    )


def _critical(alpha: float) -> float:
    if 0.5 <= alpha < 1:
        raise ValueError(f"alpha is the false-positive rate, such as 0.05, not {alpha}")
    return critical_z(alpha)


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        if hasattr(values, "iloc"):  # pandas, whose NA has no float of its own
            values = values.astype(float)  # type: ignore[union-attr]
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers or booleans: {error}") from None


def _vector(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    vector = _numbers(values, name)
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {vector.shape}")
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} has {len(vector)} entries, but treated has {length}")
    return vector


def _treatment(treated: ArrayLike) -> np.ndarray:
    flags = np.asarray(treated)
    if flags.ndim != 1 or flags.dtype.kind not in "biu":
        flags = _vector(treated, "treated")
    is_treated = flags.astype(bool, copy=False)
    if (flags != is_treated).any():
        raise ValueError("treated must hold only 0 and 1, or False and True")
    return is_treated


def _covariates(covariates: ArrayLike | None, users: int) -> list[np.ndarray]:
    if covariates is None:
        return []
    table = _numbers(covariates, "covariates")
    if table.ndim not in (1, 2) or len(table) != users:
        raise ValueError(f"covariates need one row for each of {users} users, not {table.shape}")
    if np.isinf(table).any():
        raise ValueError("a covariate is infinite; use NaN for a missing one")
    return [table] if table.ndim == 1 else list(np.ascontiguousarray(table.T))


def _positions(users: ArrayLike, events: int, known: int) -> np.ndarray:
    positions = np.asarray(users)
    if positions.shape != (events,):
        raise ValueError(f"users needs one entry for each of y's {events}, not {positions.shape}")
    is_integer = positions.dtype.kind in "iu"
    if events and not (is_integer and positions.min() >= 0 and positions.max() < known):
        raise ValueError(f"users must hold positions in treated: integers from 0 to {known - 1}")
    return positions.astype(np.intp, copy=False)
