import pyarrow as pa

from twyman.plan.model import Plan


def input_error(plan: Plan, row_counts: pa.Table) -> str | None:
    """Why the run must stop, if the sources break the input contract."""
    return None
