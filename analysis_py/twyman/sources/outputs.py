"""The type of each column that a source gives, and the conversion that gets it there."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from twyman.sources.context import Context, Scan
from twyman.sources.expressions import Bound
from twyman.sources.schema import ColumnType, Target
from twyman.sources.spelling import CODE, Sample, guess_type
from twyman.sources.values import NULL_IDS, NULL_UNITS, Conversion, convert
from twyman.warehouse.dialect import family

_TARGET_OF_FAMILY: dict[str, Target] = {
    "text": "text",
    "label": "text",
    "null": "text",
    "boolean": "boolean",
    "decimal": "number",
    "float": "number",
    "instant": "time",
    "local_time": "time",
}
_TYPE_OF_TARGET: dict[Target, ColumnType] = {
    "id": "text",
    "text": "text",
    "number": "number",
    "integer": "number",
    "boolean": "boolean",
    "time": "time",
}


@dataclass(frozen=True)
class Output:
    raw: str
    label: str
    type: ColumnType
    conversion: Conversion

    @property
    def value(self) -> str:
        return self.raw.replace("_raw_", "_read_", 1)


def is_parsed(context: Context, bound: Bound) -> bool:
    """Whether this is text that may hold another type."""
    if bound.pick.target is None:
        return bound.is_untyped
    is_text = family(context.engine, bound.type_name) == "text"
    return is_text and bound.pick.target not in ("id", "text")


def plan_output(
    context: Context,
    scan: Scan,
    bound: Bound,
    raw: str,
    label: str,
    samples: dict[str, Sample],
    ids: Collection[str | None],
) -> Output:
    target, sample = bound.pick.target, samples.get(raw)
    if target is None and sample:
        guess = "text" if bound.pick.column in ids else guess_type(sample)
        if guess == "empty" and not sample.search(".+"):
            # Nothing tells its type, and an untyped null compiles in any metric.
            return Output(raw, label, "text", Conversion("null"))
        target = "text" if guess == "json" or guess == "empty" else guess
    stored_as = family(context.engine, bound.type_name)
    target = target or _TARGET_OF_FAMILY.get(stored_as)
    if target is None:
        return Output(raw, label, "number" if stored_as == "integer" else "other", Conversion(raw))
    if not context.is_glance and _is_clean_parquet(context, scan, bound, target):
        return Output(raw, label, _TYPE_OF_TARGET[target], Conversion(raw))
    conversion = convert(
        context,
        raw,
        bound.type_name,
        target,
        label=label,
        is_untyped=bound.is_untyped,
        sample=sample,
        separators=scan.separators,
        nulls=NULL_UNITS if bound.pick.is_unit else NULL_IDS,
    )
    if sample and target == "number" and bound.pick.target is None:
        # A code such as 007 that the sample missed must not merge with 7.
        guarded = f"case when not {context.matches(raw, CODE)} then {conversion.sql} end"
        conversion = replace(conversion, sql=guarded)
    return Output(raw, label, _TYPE_OF_TARGET[target], conversion)


def _is_clean_parquet(context: Context, scan: Scan, bound: Bound, target: Target) -> bool:
    """Parquet is scanned many times, so one look for blanks and NaN spares each scan the check."""
    if not context.source.path or scan.is_text or not bound.pick.column or bound.is_untyped:
        return False
    match bound.type_name, target:
        case "VARCHAR", "id":
            nulls = ", ".join(map(context.text, NULL_IDS))
            is_bad = f"list_contains([{nulls}], {bound.sql}) or {bound.sql} like '%+%'"
        case "VARCHAR", "text":
            is_bad = f"{bound.sql} = ''"
        case "DOUBLE", "number":
            is_bad = f"not isfinite({bound.sql})"
        case _:
            return False
    return not context.read(f"select 1 as found from ({scan.sql}) where {is_bad} limit 1")["found"]
