"""What the report says, read from the terminal and the Markdown."""

import subprocess
import sys

from tests.harness import command
from tests.report.tables import Tables
from twyman.report.sections import funnels
from twyman.report.site import write_report


def line(text, start):
    (found,) = (each for each in text.splitlines() if each.strip().startswith(start))
    return " ".join(found.split())


def test_the_decision_comes_first_then_alerts_then_lifts(shown, tmp_path):
    tables = Tables().experiment("one", "do_not_ship", "Sales fell. " * 12)
    tables.result("other").result("sales", -0.1, role="primary")
    tables.add("checks", check_name="novelty", status="alert", message="It fades.")
    tables.add("inputs", source_name="events", outcome="used", row_count=9000)
    tables.add("inputs", source_name="events", outcome="duplicate", row_count=1200)
    text = shown(tables)

    parts = ["DO NOT SHIP: Sales fell.", "(novelty): It fades.", "sales (primary)", "other"]
    assert sorted(parts, key=text.index) == parts
    *body, set_aside, last = text.splitlines()
    assert set_aside == "Rows set aside from events: 1,200 duplicate."
    assert last == f"Report: {tmp_path / 'report' / 'index.html'}"
    assert max(map(len, body)) <= 80


def test_unknown_names_and_counted_repeats_are_shown(shown):
    tables, source = Tables().experiment("one"), {"source_name": "assignments"}
    tables.add("inputs", **source, outcome="unknown_variant", row_count=3, example="Tset")
    tables.add("inputs", source_name="events", outcome="used_but_identical", row_count=1200)
    tables.add("inputs", source_name="events", outcome="used_in_part", row_count=7)
    text = shown(tables)

    assert line(text, "Used without").endswith("7 rows of events.")
    assert line(text, "Rows set aside").endswith("3 unknown variant (such as Tset).")
    assert line(text, "Repeats that count").endswith("1,200 rows of events.")


def test_each_reading_follows_direction_significance_and_trust(shown, tmp_path):
    tables = Tables().experiment("one").result("up").result("down", -0.1)
    tables.result("slower", better="lower").result("faster", -0.1, better="lower")
    tables.result("corrected", is_significant=False)
    tables.result("spoilt", is_trusted=False, is_significant=False)
    tables.result("absent", None, status="insufficient_data")
    tables.result("from_zero", None, effect=0.5, ci_low=0.2, is_significant=True)
    text = shown(tables)

    assert line(text, "up") == "up +10.0% +6.0% to +14.0% better"
    assert line(text, "down") == "down -10.0% -14.0% to -6.0% worse"
    assert line(text, "slower").endswith("worse")
    assert line(text, "faster").endswith("better")
    assert line(text, "corrected").endswith("unclear")
    assert line(text, "spoilt").endswith("untrusted")
    assert line(text, "absent") == "absent too little data"
    assert line(text, "from_zero") == "from_zero +0.5 abs. at least +0.2 better"
    markdown = (tmp_path / "report" / "experiments" / "one.md").read_text(encoding="utf-8")
    assert line(markdown, "| spoilt").endswith("| *(+10.0%)* | +6.0% to +14.0% | Untrusted |")


def test_a_running_experiment_shows_the_sequential_interval(shown):
    tables = Tables().experiment("one", "keep_running", is_complete=False, elapsed_days=2.5)
    text = shown(tables.result("sales"))
    assert "Day 3 of 14" in text
    assert line(text, "sales") == "sales +10.0% +2.0% to +18.0% better"


def test_200_experiments_stay_short_and_lead_with_the_rollback(shown):
    tables = Tables()
    for index in range(200):
        tables.experiment(f"test_{index:03}", "roll_back" if index == 150 else "keep_running")
        tables.result("sales", role="primary")
    text = shown(tables)
    assert text.split()[0] == "test_150"
    assert "200 experiments: 1 roll back, 199 keep running." in text
    assert len(text.splitlines()) < 45


def test_quiet_prints_nothing_and_loads_no_heavy_library(tmp_path):
    Tables().experiment("one").result("sales", role="primary").curves("sales").write(tmp_path)
    script = (
        "import sys, pathlib; from twyman.cli.report import present;"
        "present(pathlib.Path(sys.argv[1]), quiet=True);"
        "print({'pandas', 'numpy', 'plotly', 'pyarrow', 'dbt'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr
    assert (tmp_path / "report" / "index.html").exists()


def test_a_terminal_without_unicode_still_gets_the_scorecard(tmp_path):
    Tables().experiment("実験").result("größe" * 30).write(tmp_path)
    done = command("twyman", "report", "--out", tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0, done.stderr
    assert "SHIP: It won." in done.stdout


def test_funnel_steps_keep_their_order_when_shares_tie(tmp_path):
    tables = Tables().experiment("one").result("f").result("f.metric_with_a_dot")
    steps = {"z": (0.8, None), "y": (0.4, 0.5), "x": (0.4, 1), "w": (0, 0), "v": (0, None)}
    for step, (of_all, of_previous) in steps.items():
        row = {"metric": f"f.{step}", "is_deciding": False}
        tables.result(**row, control_value=of_all, variant_value=of_all)
        if step != "z":
            values = {"control_value": of_previous, "variant_value": of_previous}
            tables.result(**row, **values, aggregation="single")
    (experiment,) = write_report(
        tables.write(tmp_path) / "results.duckdb", tmp_path / "r"
    ).experiments
    (funnel,) = funnels(experiment)
    assert [step.name for step in funnel.steps] == list(steps)


def test_guardrails_and_the_rollout_stage_are_shown(shown, tmp_path):
    tables = Tables().experiment("one", "roll_back", "In the canary: Too slow.")
    stage = {"status": "finished", "stage_number": 3, "is_current": True}
    tables.add("rollouts", **stage, stage="canary", decision="roll_back", evidence="Too slow.")
    for metric, verdict in {"errors": "pass", "latency": "fail"}.items():
        tables.result(metric, role="guardrail", is_trusted=False, is_significant=False)
        harm = {"margin": 0.05, "is_relative": True, "harm": 0.1, "harm_low": 0.06}
        tables.add("guardrails", **harm, metric=metric, variant="b", verdict=verdict)
    text = shown(tables)

    assert line(text, "Rollout") == "Rollout: Canary, roll back."
    markdown = (tmp_path / "report" / "experiments" / "one.md").read_text(encoding="utf-8")
    assert "| latency | b | 10.0% worse | at least +6.0% | +5.0% | Fail, untrusted |" in markdown
    assert line(markdown, "| errors | b").endswith("| Pass, untrusted |")
    assert "| Canary | Finished | Roll back | Too slow. |" in markdown


def test_a_guardrail_judged_on_its_bounds_passes_despite_a_shift(shown, tmp_path):
    tables = Tables().experiment("one", reason="It won. Alert (denominator_shift): Fewer pages.")
    tables.result("latency", role="guardrail", is_trusted=False, is_significant=False)
    subject = {"metric": "latency", "variant": "b"}
    shift = {"check_name": "denominator_shift", "status": "alert", "message": "Fewer pages."}
    tables.add("checks", **subject, **shift)
    tables.add("guardrails", **subject, margin=0.05, is_relative=True, harm=0.0, verdict="pass")

    assert shown(tables).count("Fewer pages.") == 1
    markdown = (tmp_path / "report" / "experiments" / "one.md").read_text(encoding="utf-8")
    assert line(markdown, "| latency | b").endswith("| Pass, lift untrusted |")
    assert line(markdown, "| latency | guardrail").endswith("| Untrusted |")
