"""`twyman.analyze`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from twyman.definitions.loading import parse_definitions
from twyman.errors import InputError
from twyman.notebook.direct import find, in_memory
from twyman.notebook.scorecard import Scorecard
from twyman.starters.drafting import Request, draft_definitions
from twyman.warehouse.duck import DuckWarehouse

Names = str | Iterable[str]
_OPTION = re.compile(
    r"--(?:(metric|covariate|segment|quantile)|(variant|control|user|unit|weights|read|lower-is-better))"
)


def analyze(
    frame: Any,
    *,
    variant: str,
    control: object,
    user: str | None = None,
    unit: str | None = None,
    metrics: Names = (),
    lower_is_better: Names = (),
    covariates: Names = (),
    segments: Names = (),
    quantiles: str | float | Iterable[str | float] = (),
    weights: Mapping[Any, float] | Names = (),
    read: Mapping[str, str] | Names = (),
    name: str = "experiment",
) -> Scorecard:
    """Analyse a finished experiment from a pandas, Polars or Arrow table. It writes no files.

    The options are those of the `twyman analyze` command, and `name` is the `experiment_id`.
    Null and NaN are missing values. Raises InputError.
    """
    request = Request(
        name,
        _text(variant),
        _text(control),
        None if user is None else _text(user),
        None if unit is None else _text(unit),
        metrics=_texts(metrics),
        lower_is_better=_texts(lower_is_better),
        covariates=_texts(covariates),
        segments=_texts(segments),
        quantiles=_texts(quantiles),
        weights=_texts(weights),
        read=_texts(read),
    )
    with in_memory() as connection:
        warehouse = DuckWarehouse(connection.register("frame", _as_arrow(frame)))
        try:
            draft = draft_definitions(request, {"table": "frame"}, warehouse)
        except InputError as error:
            raise InputError(_in_python(str(error))) from None
        findings = find(parse_definitions(draft.document), warehouse)
    return Scorecard(findings.tables(), [_in_python(note) for note in draft.notes])


def _text(value: object) -> str:
    """As staging spells it."""
    if pd.api.types.is_bool(value):
        return str(value).lower()
    return str(value).removesuffix(".0") if pd.api.types.is_float(value) else str(value)


def _texts(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {_text(key): _text(value) for key, value in given.items()}
    if given is None:
        return []
    return list(map(_text, given if pd.api.types.is_list_like(given) else [given]))


def _in_python(message: str) -> str:
    """Names the argument in place of the command's option."""
    return _OPTION.sub(lambda m: f"`{m[1] + 's' if m[1] else m[2].replace('-', '_')}`", message)


def _as_arrow(frame: Any) -> pa.Table:
    if isinstance(frame, pd.DataFrame):
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(levels)
        columns = [_from_pandas(column) for _, column in frame.items()]
        table = pa.table(columns, names=list(map(_text, frame.columns)))
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
    else:
        raise TypeError(
            f"frame must be a pandas, Polars or Arrow table, not {type(frame).__name__}"
        )
    if not (names := [name.lower() for name in table.column_names]):
        raise InputError("The table has no columns.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Several columns are called '{repeated[0]}'. Rename all but one.")
    return pa.table(list(map(_without_nan, table.columns)), names=table.column_names)


def _from_pandas(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column.astype("string") if _is_foreign(column.dtype) else column)
    except (pa.ArrowException, OverflowError):  # mixed types
        return pa.array(column.astype("string"))


def _is_foreign(dtype: Any) -> bool:
    """Arrow would give these, as `pd.cut` makes them, as numbers or as pairs of numbers."""
    kind = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return isinstance(kind, pd.IntervalDtype | pd.PeriodDtype)


def _without_nan(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64())
        if pc.any(is_nan := pc.is_nan(column)).as_py():
            return pc.if_else(is_nan, None, column)
    return column
