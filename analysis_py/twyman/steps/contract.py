"""The step behind `twyman_input_contract`."""

import pyarrow as pa

from twyman.checks.inputs import input_error
from twyman.steps.examples import with_lines
from twyman.steps.planning import read_plan
from twyman.warehouse.base import Models


def contract_step(models: Models) -> pa.Table:
    read = with_lines(models, models.warehouse)
    error = input_error(read_plan(read("twyman_plan")), read("twyman_row_counts"))
    return pa.table({"error": pa.array([error], pa.string())})
