"""The step behind `twyman_input_contract`."""

import pyarrow as pa

from twyman.analysis.aggregates import Read
from twyman.checks.inputs import input_error
from twyman.steps.planning import read_plan


def contract_step(read: Read) -> pa.Table:
    error = input_error(read_plan(read("twyman_plan")), read("twyman_row_counts"))
    return pa.table({"error": pa.array([error], pa.string())})
