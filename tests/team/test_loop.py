"""Three runs: all experiments, one of them, and all again a fortnight after the first."""

import json
from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest

from tests.harness import Project, command
from tests.team import store
from tests.team.store import CELL, DAY, EXPERIMENTS, FAILING, METRICS, START
from twyman.running.explaining import explain
from twyman.running.options import RunOptions

SHOWN = ("overview", "results", "decisions", "checks", "guardrails", "daily", "metrics")


def run(project, day, *flags):
    as_of = (START + day * DAY).isoformat()
    arguments = ["run", "--as-of", as_of, "--out", project.out, *flags]
    done = command("twyman", *arguments, cwd=project.folder)
    assert done.returncode in (0, 3), done.stderr
    with duckdb.connect(project.out / "results.duckdb", read_only=True) as results:
        tables = {name: results.table(f"experiment_{name}").df() for name in SHOWN}
    summary = json.loads((project.out / "summary.json").read_text())
    return SimpleNamespace(done=done, summary=summary, **tables)


def of(table, *names):
    return table[table.experiment_id.isin(names)].reset_index(drop=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("store")).write(**store.sources())


@pytest.fixture(scope="module")
def runs(project, webhook):
    project.define(metrics=METRICS, experiments=EXPERIMENTS)
    webhook.status = 500
    first = run(project, 20, "--fail-on", "roll_back", "--notify", webhook.url)
    first.users = project.rows("user_metrics")
    webhook.status = 200

    # The early events are gone, which only the experiment that is computed may notice.
    events = store.sources()["events"]
    project.write(events=events[events.occurred_at > START + 5 * DAY])
    one = run(project, 30, "--experiment", "running", "--notify", webhook.url)

    mended = METRICS | {"spend": METRICS["spend"] | store.LABELS, "sizes": METRICS["guarded"]}
    project.write(events=events).define(metrics=mended, experiments=EXPERIMENTS)
    return first, one, run(project, 34)


def test_a_failed_metrics_rows_say_so_and_hold_no_number(runs):
    results = of(runs[0].results, "secondary")
    is_failed = results.metric.str.split(".").str[0].isin(FAILING)

    assert set(results[is_failed].status) == {"metric_error"}
    assert results[is_failed][["control_value", "effect", "p_value"]].isna().all(axis=None)
    assert not results[is_failed].is_trusted.any()
    assert set(results[~is_failed].status) == {"ok"} and set(results.segment) == {"all"}
    assert set(runs[0].daily.metric) == {"spend"}


def test_the_same_cast_behind_a_filter_is_computed(runs):
    events, users = store.sources()["events"], of(runs[0].users, "secondary")
    kept = events[(events["size"] != CELL) & (events.occurred_at < START + 14 * DAY)]
    expected = kept["size"].astype(int).groupby(kept.user_id).sum()

    found = users.set_index("user_id").guarded
    assert found.to_dict() == expected.reindex(found.index, fill_value=0).to_dict()


def test_only_decisions_that_rest_on_it_are_untrustworthy(runs):
    assert runs[0].decisions.set_index("experiment_id").decision.to_dict() == {
        "secondary": "ship",
        "primary": "untrustworthy",
        "guardrail": "untrustworthy",
        "healthy": "ship",
        "running": "keep_running",
    }


def test_the_alert_names_the_metric_and_sets_the_exit_status(runs):
    first = runs[0]
    alerts = of(first.checks, "secondary").query("status == 'alert'")

    assert set(alerts.check_name) == {"metric_error"} and set(alerts.metric) == FAILING
    assert all(row.metric in row.message and "__" not in row.message for row in alerts.itertuples())
    assert first.done.returncode == 3
    assert "primary has a metric_error in sizes" in first.done.stderr


def test_neither_a_cell_nor_the_url_is_written_or_printed(runs, project):
    texts = [each.done.stdout + each.done.stderr + json.dumps(each.summary) for each in runs]
    files = [p for p in project.out.rglob("*") if p.suffix in (".json", ".log", ".html", ".md")]
    texts += [path.read_text() for path in files]
    history = project.rows("twyman_history")

    assert not any("hush-hush" in text for text in [*texts, history.to_csv()])
    assert CELL not in "".join([*history.message.dropna(), *history.reason.dropna()])
    assert CELL not in (project.out / "dbt" / "dbt.log").read_text()


@pytest.mark.parametrize("table", SHOWN)
def test_one_experiment_leaves_the_others_as_they_were(runs, table):
    others = EXPERIMENTS.keys() - {"running"}
    before, after = (of(getattr(each, table), *others) for each in runs[:2])

    assert len(before)
    pd.testing.assert_frame_equal(after, before)


def test_the_named_experiment_is_computed(runs):
    run_row, decisions = runs[1].summary["run"], runs[1].decisions

    assert (run_row["experiments_left_alone"], run_row["experiments_reused"]) == (4, 1)
    assert of(decisions, "running").decision.item() == "untrustworthy"
    assert "data_loss" in of(decisions, "running").reason.item()


def test_sealing_keeps_its_date_and_waits_for_a_repair(runs):
    last = runs[2]

    assert last.overview.query("is_sealed").experiment_id.tolist() == ["healthy"]
    assert of(last.results, "primary").status.tolist() == ["ok", "ok"]
    assert "data_loss" not in set(last.checks.check_name)


def test_new_words_for_a_metric_change_no_plan_and_earn_no_note(runs):
    checks = of(runs[2].checks, "healthy", "running", "secondary")

    assert not {"plan_changed", "sealed"} & set(checks.check_name)
    assert of(runs[2].metrics, "running").label.item() == "Spend"


def test_the_summary_lists_only_what_is_new(runs):
    changes = [(c["experiment_id"], c["kind"], c["state"]) for c in runs[1].summary["changes"]]

    assert changes == [("running", "alert", "data_loss"), ("running", "decision", "untrustworthy")]
    assert "running: untrustworthy for treatment." in runs[1].done.stdout


def test_a_failed_post_is_sent_by_the_next_run(runs, webhook):
    assert runs[0].summary["notification"] == "failed: the server answered 500"
    assert runs[1].summary["notification"] == "sent"
    [post] = webhook.posts
    assert "healthy has finished." in post["text"] and "a new data_loss alert" in post["text"]


def test_the_date_for_the_mde_is_when_enough_users_will_have_come(runs):
    """30 users come a day. Each spends about 20, give or take 2.83, unless they came lately."""
    users = of(runs[0].users, "running")
    control = users.query("variant == 'control'").spend.mean()
    variance = users.groupby("variant").spend.var().mean()
    variance *= 1 - of(runs[0].results, "running").query("is_deciding").variance_reduction.item()
    needed = 4 * variance * (2.8016 / (0.02 * control)) ** 2

    found = of(runs[0].overview, "running").mde_reached_on.item()
    assert abs(found - (START + needed / 30 * DAY)) <= 2 * DAY
    assert (
        f"{found:%Y-%m-%d}, which is after its end."
        in of(runs[0].decisions, "running").reason.item()
    )
    assert of(runs[0].overview, "healthy").mde_reached_on.isna().all()


def test_the_sql_that_explains_a_metric_gives_each_users_value(runs, project):
    as_of = (START + 34 * DAY).isoformat()
    sql = explain("bought_soon", RunOptions(project.config, as_of=as_of))
    found = of(project.query(sql), "secondary").set_index("user_id").bought_soon

    first_orders = store.sources()["events"][: store.USERS].set_index("user_id")
    assert len(found) > 400
    assert found.to_dict() == (first_orders.value > 12).astype(float)[found.index].to_dict()
    assert sql.startswith("-- bought_soon\n-- The share of users with any events where")
