"""Sources whose rows name a case or a review key, and no user."""

from collections import defaultdict
from dataclasses import replace

from twyman.definitions.document import Definitions
from twyman.definitions.rollout import Review, Sample
from twyman.errors import InputError, did_you_mean
from twyman.sources import FLAGS, StagedSource
from twyman.warehouse.dialect import Dialect

_ROW_IDENTITY = ("user_id", "anonymous_id", "occurred_at", "event_id")


def sampled_columns(definitions: Definitions) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = defaultdict(set)
    for experiment in definitions.experiments.values():
        if review := experiment.review:
            columns[review.of] |= {c.lower() for c in review.columns + review.names + review.ids}
    return columns


def review_key(experiment_id: str, sample: Sample, row_id: str, dialect: Dialect) -> str:
    """Opaque to a reviewer, yet the same on every run, so grades find their rows again."""
    salt = dialect.text(f"{experiment_id}:{sample.seed}:")
    # The letter stops a spreadsheet from reading the key as a number.
    return f"'k' || substr(md5({salt} || {row_id}), 1, 19)"


def as_cases(source: StagedSource, dialect: Dialect) -> StagedSource:
    """Without any columns that would make its rows pass for a user's events."""
    columns = {name: kind for name, kind in source.columns.items() if name not in _ROW_IDENTITY}
    listed = ", ".join([*map(dialect.quote, columns), *FLAGS])
    return replace(source, sql=f"select {listed} from ({source.sql}) as t", columns=columns)


def graded_rows(
    definitions: Definitions, sources: dict[str, StagedSource], dialect: Dialect
) -> dict[str, StagedSource]:
    """Each table of grades as a fact table, with the user and time of the rows that were graded."""
    graded = {}
    for name, experiment in definitions.experiments.items():
        if review := experiment.review:
            _check_review(definitions, f"experiments.{name}.review", review, sources)
            if review.grades:
                key = review_key(name, review, "event_id", dialect)
                grades = as_cases(sources[review.grades], dialect)
                graded[review.grades] = _joined(grades, sources[review.of], key, dialect)
    return graded


def _check_review(
    definitions: Definitions, place: str, review: Review, sources: dict[str, StagedSource]
) -> None:
    for key, name in (("of", review.of), ("grades", review.grades)):
        if name and name not in definitions.fact_tables:
            hint = did_you_mean(name, definitions.fact_tables)
            raise InputError(f"{place}.{key}: unknown fact table '{name}'. {hint}")
    for name, column in ((review.of, "event_id"), (review.grades, "review_key")):
        if name and column not in sources[name].columns:
            raise InputError(f"sources.{name}.columns.{column}: is required for reviews.")


def _joined(
    grades: StagedSource, reviewed: StagedSource, key: str, dialect: Dialect
) -> StagedSource:
    taken = {c: kind for c, kind in reviewed.columns.items() if c in _ROW_IDENTITY[:3]}
    rows = (
        f"select {key} as row_key, {', '.join(taken)}, _is_date, "
        "row_number() over (partition by event_id order by occurred_at) as repeat_number "
        f"from ({reviewed.sql}) as t where _problem is null"
    )
    own = [f"grades.{c}" for c in (*map(dialect.quote, grades.columns), *FLAGS) if c != "_is_date"]
    listed = [*own, *(f"graded.{column}" for column in taken)]
    sql = (
        f"select {', '.join(listed)}, coalesce(graded._is_date, false) as _is_date "
        f"from ({grades.sql}) as grades left join ({rows}) as graded "
        "on grades.review_key = graded.row_key and graded.repeat_number = 1"
    )
    return replace(grades, sql=sql, columns=grades.columns | taken, time=reviewed.time)
