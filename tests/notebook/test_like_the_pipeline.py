"""`twyman analyze` uses no dbt, so the pipeline is run on the definitions that it leaves."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest

import twyman
from tests.harness import command
from twyman.cli.analyze import analyze

OPTIONS = [
    *("--variant=arm", "--control=A", "--user=customer", "--weights=A=1,B=1,C=1"),
    *("--metric=amount", "--metric=returned", "--lower-is-better=returned", "--quantile=p90"),
    *(
        "--covariate=tier",
        "--covariate=shop",
        "--segment=shop",
        "--read=where=age <> 20",
    ),
]


def write_orders(path):
    """With repeats, users in two variants, attributes that change, blanks, bad cells and a bot."""
    rng = np.random.default_rng(3)
    customer = rng.integers(1500, size=5000)
    size = len(customer)

    def sometimes(share, rare, usual):
        return np.where(rng.random(size) < share, rare, np.asarray(usual).astype(str))

    arm = np.array(list("ABC"))[customer % 3]
    amount = np.append(9000, rng.gamma(4, 10, size - 1).round(2))
    rows = {
        "customer": sometimes(0.01, "", customer),
        "arm": sometimes(0.02, "NA", sometimes(0.003, "B", arm)),
        "amount": sometimes(0.002, "oops", sometimes(0.05, "", amount)),
        "returned": rng.random(size) < 0.1,
        "tier": sometimes(0.1, "", rng.integers(3, size=size)),
        "age": sometimes(0.1, "", rng.integers(18, 70, size)),  # `where` drops the blanks
        "shop": sometimes(0.1, "", rng.choice(["north", "south"], size)),
    }
    pd.DataFrame(rows).to_csv(path, index=False)


def process_state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return os.getcwd(), dict(os.environ), handlers, threading.active_count()


def user_metrics(out):
    with duckdb.connect(out / "warehouse.duckdb", read_only=True) as warehouse:
        return warehouse.sql("from user_metrics order by user_id").df()


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    out = folder / "it's out"
    write_orders(folder / "orders.csv")
    done = command("twyman", "analyze", "orders.csv", *OPTIONS, "--out", out, cwd=folder)
    assert done.returncode == 0, done.stderr
    found = SimpleNamespace(out=out, direct=twyman.open(out), users=user_metrics(out))
    found.files = {path.name for path in out.iterdir()}
    found.summary = json.loads((out / "summary.json").read_text())
    found.state = process_state()
    with ThreadPoolExecutor(1) as pool:
        found.piped = pool.submit(twyman.run, out / "twyman.yml", out=out).result()
    found.state_after = process_state()
    return found


def test_every_table_is_the_pipelines(both):
    assert both.direct.tables.keys() == both.piped.tables.keys()
    assert both.direct.inputs.outcome.nunique() >= 6 and len(both.direct.quantiles)
    for name, table in both.piped.tables.items():
        assert both.direct.tables[name].schema == table.schema
        if name != "experiment_runs":
            direct, piped = (card.tables[name].to_pandas() for card in (both.direct, both.piped))
            pd.testing.assert_frame_equal(direct, piped, rtol=1e-9, atol=1e-12, obj=name)
    pd.testing.assert_frame_equal(both.users, user_metrics(both.out))


def test_the_command_leaves_its_files_without_dbt(both):
    assert both.files >= {"twyman.yml", "report", "results.duckdb"} and "dbt" not in both.files
    assert both.summary["status"] == "done" and len(both.summary["decisions"]) == 2


def test_the_pipeline_carries_the_history_on(both):
    assert list(both.piped.runs.run_id) == [1, 2]
    assert both.piped.runs.rows_used.nunique() == 1


def test_run_leaves_the_process_as_it_was(both):
    assert both.state_after == both.state


def test_failures_are_exceptions_with_the_commands_words(tmp_path):
    with pytest.raises(twyman.InputError, match="Cannot read results"):
        twyman.open(tmp_path)
    with pytest.raises(twyman.InputError, match="absent.yml"):
        twyman.run(tmp_path / "absent.yml", out=tmp_path)
    with pytest.raises(twyman.InputError, match="No such option.*--as-off"):
        twyman.run(out=tmp_path, as_off="2026-03-16")


def test_analyses_add_to_a_history_that_outlives_the_warehouse(tmp_path):
    write_orders(tmp_path / "orders.csv")
    out = tmp_path / "out"
    for metric in ("amount", "returned", "tier"):
        analyze(tmp_path / "orders.csv", "arm", "A", metric=[metric], out=out)
        if metric == "returned":
            (out / "warehouse.duckdb").unlink()
    card = twyman.open(out)
    assert list(card.runs.run_id) == [1, 2, 3] and set(card.results.metric) == {"tier"}
