"""From drafted definitions to the result tables, by the pipeline's plan, fold and checks."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import yaml

from twyman.analysis.aggregates import Aggregates
from twyman.analysis.programme import finished_results, programme_rows
from twyman.checks.battery import run_checks
from twyman.checks.causes.people import People
from twyman.checks.causes.search import Causes
from twyman.checks.inputs import input_checks, input_error
from twyman.checks.source_checks import source_checks
from twyman.definitions.document import Definitions
from twyman.errors import InputError
from twyman.notebook.marts import Marts, with_constants
from twyman.plan.clock import to_micros
from twyman.plan.compiler import compile_plan
from twyman.project import PROJECT_DIR
from twyman.steps.experiments import experiment_rows
from twyman.steps.findings import KINDS
from twyman.steps.gathering import evidence_for
from twyman.steps.records import InputRow, run_row
from twyman.steps.stacking import stack
from twyman.warehouse.duck import DuckWarehouse

# For the columns that SQL adds: nothing is sealed, and there are no reviews.
_BLANKS = {
    "boolean": False,
    "bigint": pa.scalar(None, "int64"),
    "string": pa.scalar(None, "string"),
}


class Findings(NamedTuple):
    history: pa.Table  # as `twyman_history` would be after this one run
    marts: Marts

    def tables(self) -> dict[str, pa.Table]:
        """The `experiment_*` tables, with the columns of their models' contracts."""
        tables, history = {}, self.history
        stored = set(history.column_names) - {"is_sealed"}
        for name, columns in _contracts().items():
            absent = {c: _BLANKS[kind] for c, kind in columns.items() if c not in stored}
            rows = history.select([column for column in columns if column in stored])
            rows = rows.filter(pc.equal(history["table_name"], name.removeprefix("experiment_")))
            tables[name] = with_constants(rows, **absent).select(list(columns))
        return tables


def in_memory() -> duckdb.DuckDBPyConnection:
    """It writes no file, fetches no extension, draws no progress bar and keeps the rows' order."""
    config: dict = {"temp_directory": "", "autoinstall_known_extensions": False}
    return duckdb.connect(config=config).execute("set enable_progress_bar = false")


def find(definitions: Definitions, warehouse: DuckWarehouse) -> Findings:
    """Raises InputError."""
    plan = compile_plan(definitions, to_micros(datetime.now(UTC)), {}, Path(), warehouse)
    plan.sql.constants["is_demo"] = False
    marts = Marts(plan, warehouse)
    aggregates = Aggregates(marts.read)
    if error := input_error(plan, aggregates.table("row_counts")):
        raise InputError(error)

    evidence = evidence_for(plan, plan.analyses, aggregates, marts.feed)
    key, causes = plan.analyses[0].key, Causes(People(plan, marts.models, {}))
    checks = causes.explain(evidence[0], run_checks(evidence)[key]) + source_checks(evidence[0])
    rows, concluded = experiment_rows(evidence, {key: checks})
    inputs = [InputRow(**row) for row in aggregates.rows("row_counts")]
    decided = {(row.experiment_id, row.variant): row.decision for row in concluded.decisions}
    rows += programme_rows(finished_results(rows, []), decided)
    rows += [*concluded.decisions, *input_checks(plan, aggregates), *inputs]
    rows.append(replace(run_row(plan, inputs, {}), experiments_computed=1))
    return Findings(with_constants(stack(KINDS, [], rows), run_id=1), marts)


@cache
def _contracts() -> dict[str, dict[str, str]]:
    """Each result table's columns and their types."""
    paths = sorted((PROJECT_DIR / "models" / "results").glob("experiment_*.yml"))
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    models = (yaml.load(path.read_bytes(), loader)["models"][0] for path in paths)
    return {m["name"]: {c["name"]: c["data_type"] for c in m["columns"]} for m in models}
