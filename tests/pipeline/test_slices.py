"""Taking users a slice or a block at a time, as large data need, changes no result."""

from testbed.tables import differences, read_tables
from tests.harness import Project, experiment
from twyman.running.invocation import start_dbt
from twyman.running.options import RunOptions
from twyman.simulate import simulate_shop
from twyman.warehouse import ranges


def test_slices_equal_one_statement(tmp_path, monkeypatch):
    project = Project(tmp_path).write(**simulate_shop(600)._asdict())
    metrics = {"primary": "clicks_per_user", "metrics": ["load_time_p75", "sessions_per_user"]}
    project.define(experiments={"experiment": experiment(**metrics)})
    options = RunOptions(project.config, project.out, "2026-03-10", memory_limit="1GB")

    def build(*arguments):
        with start_dbt(options) as dbt:
            dbt.invoke(["run", *arguments])
        return read_tables(options.warehouse_path)

    whole = build()
    monkeypatch.setattr(ranges, "NUMBERS_PER_BLOCK", 2000)
    sliced = build("--vars", "{twyman_bytes_per_number: 1000000}")

    totals = next(project.out.glob("dbt/compiled/**/twyman_span_totals.sql"))
    assert "getvariable('slice')" in totals.read_text()
    assert (whole["experiment_results"].status == "ok").sum() >= 3
    assert differences(whole, sliced) == {}
