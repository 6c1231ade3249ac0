"""Runs Twyman every night. Twyman keeps its own environment, apart from Airflow's.

Set the Airflow variables `twyman_command` (the path of `twyman`) and `twyman_folder` (the
folder of twyman.yml).
"""

import json
import subprocess
from datetime import UTC, datetime, timedelta

from airflow.sdk import Variable, dag, task
from airflow.sdk.exceptions import AirflowFailException


# No catchup: a run for a past day would put that day's results back on the dashboards.
@dag(
    schedule="0 3 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
)
def twyman_nightly():
    @task(retries=2, retry_delay=timedelta(minutes=10))
    def run() -> dict:
        flags = ["--json", "--wait", "600", "--fail-on", "roll_back,untrustworthy"]
        done = subprocess.run(
            [Variable.get("twyman_command"), "run", *flags],
            cwd=Variable.get("twyman_folder"),
            capture_output=True,
            text=True,
        )
        if done.returncode == 2:  # bad definitions or input, which no retry will mend
            raise AirflowFailException(done.stderr)
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr or f"twyman ended with status {done.returncode}")
        return json.loads(done.stdout)

    @task
    def check_decisions(summary: dict) -> None:
        if flagged := [f"{row['experiment_id']}: {row['decision']}" for row in summary["flagged"]]:
            raise AirflowFailException("\n".join(flagged))

    check_decisions(run())


twyman_nightly()
