"""The terminal, the Markdown and the pages tell one story, in words that need no manual."""

import csv
import re
from types import SimpleNamespace

import pytest

from tests.report.reading import flat
from tests.report.tables import Tables
from twyman.cli.report import present
from twyman.report.loading import read_results
from twyman.report.metrics import Metric
from twyman.report.notebook import scorecard_html
from twyman.report.prose import plain
from twyman.report.quantiles import curves
from twyman.rollout.stages import RolloutRow, _mark_current


def test_a_result_is_a_sentence_with_its_label_units_and_level(forms):
    reason = "success_rate improved: +9.0% (+5.0% to +13.0%, p = 0.0014), and all is well."
    tables = Tables().experiment("one", reason=reason, alpha=0.1)
    tables.result("success_rate", 0.09, role="primary", control_value=0.5234, variant_value=0.5707)
    tables.add("metrics", metric="success_rate", label="Success", unit="%", definition="A share.")
    told = forms(tables)

    for text in told.full:
        assert "Success improved, and all is well." in text
        assert "Success went from 52.3% to 57.1%: a lift of +9.0%." in text
        assert "Its 90% confidence interval is +5.0% to +13.0%." in text
    assert "A share." in told.page and "A share." in told.markdown
    assert "success_rate" not in told.index + told.terminal + told.markdown


@pytest.mark.parametrize(
    ("unit", "scale", "value", "written", "difference"),
    [
        ("%", 1, 0.00123, "0.123%", "+0.123 points"),
        ("%", 100, 52.34, "52.3%", "+52.3 points"),
        ("$", 1, -12.5, "-$12.50", "-$12.50"),
        ("ms", 1, 1338.7, "1,339 ms", "+1,339 ms"),
        (None, 1, 0.25, "0.25", "+0.25"),
    ],
)
def test_values_carry_their_units(unit, scale, value, written, difference):
    metric = Metric("m", "M", unit, scale)
    assert (metric.value(value), metric.difference(value)) == (written, difference)


def test_an_interval_that_misses_zero_is_squared_with_its_corrected_verdict(forms):
    reason = "spend did not change significantly: +5.0% (+1.0% to +9.0%, p = 0.11)."
    tables = Tables().experiment("one", "inconclusive", reason)
    p_values = {"p_value": 0.029, "corrected_p_value": 0.11}
    tables.result("spend", 0.05, role="primary", is_significant=False, **p_values)
    tables.check("borderline_p_value", "note", "Weak (p = 0.029).", metric="spend", variant="b")

    for text in forms(tables).full:
        assert "Weak (p = 0.029). On its own it has p = 0.029, but corrected" in text
        assert text.count("p = 0.11") == text.count("number of comparisons it has p = 0.11") > 1


def test_a_reasons_corrected_interval_stays_and_the_other_is_named(forms):
    figures = "+5.0% (-0.1% to +10.1%, p = 0.11, both corrected for 4 comparisons)."
    tables = Tables().experiment("one", "inconclusive", f"spend did not change: {figures}")
    for text in forms(tables.result("spend", 0.05, role="primary", is_significant=False)).full:
        assert figures in text
        assert "Uncorrected, its 95% confidence interval is +1.0% to +9.0%." in text


def test_a_changed_plan_keeps_the_sequential_interval_after_the_end(forms):
    tables = Tables().experiment("one", is_sequential=True).result("sales", role="primary")
    for text in forms(tables).full:
        assert "95% sequential interval is +2.0% to +18.0%" in text and "+6.0%" not in text


def test_values_that_point_against_the_lift_are_explained(forms):
    tables = Tables().experiment("one").result("agrees")
    told = forms(tables.result("load", -0.028, control_value=1339.0, variant_value=1372.0))

    for text in (told.page, told.markdown):
        assert re.findall(r"([+-][\d.]+%) as observed", text) == ["+2.5%"]
        assert "adjusted for how the groups differed beforehand" in text


@pytest.mark.parametrize("decision", ["roll_back", "inconclusive", "do_not_ship", "untrustworthy"])
def test_the_index_has_no_good_news_beside_a_bad_decision(forms, decision):
    tables = Tables().experiment("one", decision, "It has a flaw.")
    index = forms(tables.result("sales", 0.141, role="primary")).index
    assert "14.1%" not in index and "better" not in index.lower()
    assert re.search(r"It has a flaw\. Next: \w", index)


def test_a_gain_that_fades_is_not_called_better(forms):
    tables = Tables().experiment("one", "inconclusive").result("sales", role="primary")
    tables.check("novelty", "alert", "It fades.", metric="sales", variant="b", statistic=-0.5)
    told = forms(tables)
    assert "| Fading |" in told.markdown
    assert "It fades. Next: Run it longer" in told.index


def test_a_rollback_leads_with_the_harm_and_later_stages_were_not_run(forms):
    tables = Tables().experiment("one", "roll_back", "In the canary: latency has too few users.")
    tables.result("latency", 0.91, role="guardrail", better="lower", status="insufficient_data")
    tables.add(
        "guardrails", metric="latency", variant="b", margin=0.1, is_relative=True, verdict="fail"
    )
    tables.add("rollouts", stage="ab", status="finished", decision="hold", users=0)
    told = forms(tables)

    for text in (*told.full, told.index):
        assert text.index("latency went from 2 to 3.82: a lift of +91.0%") < text.index("too few")
    assert "91.0% worse" in told.page
    assert "Not run" in told.page and "Finished" not in told.page + told.markdown


def test_a_stage_is_not_run_only_if_it_had_no_users_and_its_chance_is_gone():
    def statuses(first, *later):
        stages = [("finished", first, 9), *((status, "hold", users) for status, users in later)]
        rows = [
            RolloutRow("x", n, "canary", None, None, status, decision, "", users, None, None)
            for n, (status, decision, users) in enumerate(stages)
        ]
        _mark_current(rows)
        return [row.status for row in rows[1:]]

    later = ("finished", 0), ("finished", 5), ("upcoming", 0), ("skipped", None)
    assert statuses("roll_back", *later) == ["not_run", "finished", "not_run", "skipped"]
    assert statuses("hold", *later) == ["not_run", "finished", "upcoming", "skipped"]


@pytest.mark.parametrize(
    ("overview", "state", "absent"),
    [
        ({"is_complete": False, "elapsed_days": 0}, "not started", "keep running"),
        ({"is_complete": False, "elapsed_days": 14}, "windows still open", "day 14"),
        ({"is_sealed": True}, "sealed", "complete,"),
    ],
)
def test_each_form_gives_the_real_state(forms, overview, state, absent):
    told = forms(Tables().experiment("one", "keep_running", **overview))
    for text in (*told.full, told.index):
        assert state in text.lower() and absent not in text.lower()


def test_whatever_bears_on_a_decision_reaches_every_form(forms):
    reason = "It won. See also id_match in experiment_checks. Secondary metrics have 2 alerts: x."
    tables = Tables().experiment("one", reason=reason).result("sales", role="primary")
    names = ["data_loss", "id_match", "metric_error", "plan_changed", "novelty", "outliers"]
    for name in names:
        tables.check(name, "note", f"A note of {name}.")
        tables.check(name, "alert", f"An alert of {name}.", metric="sales")

    for text in forms(tables).full:
        assert all(f"A note of {n}." in text and f"An alert of {n}." in text for n in names)
        assert "It won. sales went from" in text


def test_sentences_lose_backticks_and_table_names_but_no_ordinary_word():
    tables = Tables().experiment("one").add("metrics", metric="users", label="Visitors")
    (one,) = read_results(tables.add("metrics", metric="a_b", label="Ab").arrow()).experiments
    stored = "users rose by 9 users in a_b. Set `primary: a_b`, and read experiment_reviews."

    assert plain(stored, one) == (
        'Visitors rose by 9 users in Ab. Set "primary: a_b", and read the review samples.'
    )


def test_untrusted_figures_are_marked_in_notes_and_in_every_csv(forms, tmp_path):
    tables = Tables().experiment("one", "untrustworthy")
    for metric, is_trusted in {"spoilt": False, "sound": True}.items():
        tables.result(metric, -0.22, role="guardrail", is_trusted=is_trusted).curves(metric)
        subject = {"metric": metric, "variant": "b"}
        tables.check("too_good_to_be_true", "note", f"{metric} fell.", **subject)
        tables.add("guardrails", **subject, margin=0.1, harm=0.0, verdict="pass")

    for text in forms(tables).full:
        assert re.findall(r"(\w+) fell\. These figures are untrusted", text) == ["spoilt"]
        assert not re.search("too.good", text, re.I)
    for name in ("guardrails", "daily", "days_since_exposure", "quantiles"):
        with (tmp_path / f"report/csv/experiment_{name}.csv").open(encoding="utf-8-sig") as file:
            marks = {(row["metric"], row["is_trusted"]) for row in csv.DictReader(file)}
        assert marks == {("spoilt", "false"), ("sound", "true")}


def test_quantiles_of_one_series_share_a_curve():
    tables = Tables().experiment("one")
    for metric in ("load_p75", "load_p95", "basket_p50"):  # values follow the name's length
        tables.result(metric).curves(metric)
    (one,) = read_results(tables.arrow()).experiments
    assert [curve.title for curve in curves(one)] == ["basket_p50", "load_p75 and load_p95"]


def test_results_of_an_earlier_version_still_render(tmp_path, capsys):
    tables = Tables().experiment("one").result("sales", role="primary").curves("sales")
    stored = {name: rows for name, rows in tables.arrow().items() if name != "experiment_metrics"}
    later = ["owner", "tags", "alpha", "is_sealed", "is_sequential"]
    stored["experiment_overview"] = stored["experiment_overview"].drop_columns(later)
    present(tables.write(tmp_path, stored))

    sentence = "sales went from 2 to 2.2: a lift of +10.0%. Its confidence interval is +6.0%"
    assert sentence in flat(capsys.readouterr().out)
    few = {
        f"experiment_{n}": stored[f"experiment_{n}"] for n in ("overview", "results", "decisions")
    }
    assert sentence in flat(scorecard_html(few))


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        (
            "load went from 3,591 to 6,856 (+90.9%): 40% are past 3,950 (control's value)",
            "Load went from 3,591 ms to 6,856 ms (+90.9%): 40% are past 3,950 ms (control's value)",
        ),
        (
            "errors is 0.0221, within its limit of 0.04. load is 12, past its limit of 9.",
            "Errors is 2.21%, within its limit of 4%. Load is 12 ms, past its limit of 9 ms.",
        ),
        (
            "errors is 0.013 worse. The harm is from -0.056 to +0.062, past its margin of 0.02.",
            "Errors is 1.3 points worse. The harm is from -5.6 points to +6.2 points, past its "
            "margin of 2 points.",
        ),
        (
            "load is 3 worse. Harm of up to 0.02 to errors is not excluded.",
            "Load is 3 ms worse. Harm of up to 2 points to errors is not excluded.",
        ),
        ("Note (too_good_to_be_true): It fell.", "Note (surprisingly large change): It fell."),
        (
            "load is 1.5% worse, within its margin of 10.0%.",
            "Load is 1.5% worse, within its margin of 10.0%.",
        ),
    ],
)
def test_stored_amounts_get_their_units(stored, read):
    metrics = {"load": Metric("load", "Load", "ms"), "errors": Metric("errors", "Errors", "%")}

    assert plain(stored, SimpleNamespace(metrics=metrics)) == read


def test_an_alert_on_one_metric_names_it(forms):
    tables = Tables().experiment("one").result("refunds", is_trusted=False)

    told = forms(tables.check("stale_data", "alert", "The rows end early.", metric="refunds"))

    for text in (told.terminal, told.markdown):
        assert "For refunds: The rows end early." in text
