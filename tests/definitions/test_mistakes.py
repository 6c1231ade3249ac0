"""Real mistakes in definitions. Each gets a short message with its place and a likely fix."""

import duckdb
import pytest
import yaml

from tests.harness import CHECKOUT, command
from twyman.definitions.loading import load_definitions, parse_definitions, read_yaml
from twyman.errors import InputError
from twyman.plan.compiler import compile_plan
from twyman.warehouse.duck import DuckWarehouse

METRIC, SPLIT, PRIMARY = "type: sum, of: observations, value: value", "{a: 1, b: 1}", "primary: m"
GOOD = f"""
sources:
  events: {{path: events.csv}}
  assignments: {{path: assignments.csv}}
metrics:
  m: {{{METRIC}}}
  age: {{type: average, of: assignments, value: age}}
  inverse: {{type: ratio, numerator: sessions_per_user, denominator: clicks_per_user}}
experiments:
  e:
    start: 2026-03-02
    days: 14
    control: a
    variants: {SPLIT}
    {PRIMARY}
"""
ROWS = "type: count, of: observations, "
METRICS = [  # what is written, the key at fault, and part of the advice
    (ROWS + "valeu: x", ".valeu", "Did you mean 'value'?"),
    (ROWS + "filter: x", ".filter", "Did you mean 'where'?"),
    ("type: mean", "", "Did you mean 'average'?"),
    ("typ: sum", "", "needs a type"),
    ("type: sum, of: observations", ".value", "is required"),
    ("type: count, of: events", ".of", "Did you mean 'observations'?"),
    ("type: count, of: age", ".of", "is a metric, not a table"),
    (ROWS + "value: vaule", ".value", "Did you mean 'value'?"),
    (ROWS + "value: revenue", ".value", "{my_revenue: revenue}"),
    (ROWS + "value: load_time_ms", ".value", "{load_time_ms: ...}"),
    ("type: sum, of: observations, value: category", ".value", "is not a number"),
    (ROWS + "value: sum(value)", ".value", "for one row"),
    (ROWS + "value: value +", ".value", "does not compile"),
    (ROWS + "value: value; drop table x", ".value", "does not compile"),
    (ROWS + "where: event_name = Purchase", ".where", "'Purchase' in single quotes"),
    (ROWS + "where: value", ".where", "true or false"),
    (ROWS + "where: platform = 'ios'", ".where", "a column of assignments"),
    (ROWS + "window_hours: 2d", ".window_hours", "should be a number"),
    (ROWS + "cap: 99%", ".cap", "such as p99"),
    (ROWS + "cap: p0.99", ".cap", "such as p99"),
    (ROWS + "cap: 0.99", ".cap", "{percentile: 0.99}"),
    (ROWS + "better: less", ".better", "'higher' or 'lower'"),
    ("type: count, of: assignments, window_hours: 1", ".of", "needs rows with times"),
    ("type: quantile, of: age, p: 75", ".p", "such as 0.75"),
    ("type: quantile, of: page_views, p: 0.5", ".value", "is required"),
    ("type: quantile, of: m, p: 0.5", ".of", "no value per user"),
    ("type: ratio, numerator: m, denominator: m", ".numerator", "circular"),
    ("type: ratio, numerator: inverse, denominator: m", ".numerator", "not a total per user"),
    ("type: funnel, steps: [a]", ".steps", "at least 2"),
    ("type: funnel, steps: [a, {nam: b}]", ".steps.1.nam", "Did you mean 'name'?"),
    ("type: funnel, steps: [{name: a, where: x}, {name: b, where: x}]", "", "would pass both"),
    ("type: retention, after_hours: 48, window_hours: 24", "", "must exceed"),
]
EXPERIMENTS = [
    ("primary: mm", ".primary", "Did you mean 'm'?"),
    ("primary: [m, age]", ".primary", "The one metric"),
    ("end: 2026-03-16", ".end", "Did you mean 'days'?"),
    ("mde: 2", ".mde", "Write 2%"),
    ("guardrails: {m: 5}", ".guardrails.m", "Write 5%, or 500%"),
    ("guardrails: {m: {relative: 1}}", ".guardrails.m.relative", "Write 1%"),
    ("guardrails: {m: -5%}", ".guardrails.m", "greater than or equal to 0"),
    ("guardrails: {m: {absolute: 1%}}", ".guardrails.m.absolute", "5% as 0.05"),
    ("guardrails: [m]", ".guardrails", "{key: value}"),
    ("guardrails: {m: {relativ: 1}}", ".guardrails.m.relativ", "Did you mean 'relative'?"),
    ("metrics: m", ".metrics", "a list"),
    ("segments:", ".segments", "is empty"),
    ("segments: [platfrom]", ".segments", "Did you mean 'platform'?"),
    ("segments: [category]", ".segments", "a column of events"),
    ("segments: [user_id]", ".segments", "400 values, past the limit of 300"),
    ("segments: [{metric: m, edge: [1]}]", ".segments.0.edge", "Did you mean 'edges'?"),
    ("segments: [{metric: age, edges: [30]}]", ".segments", "period: during"),
    ("trigger: {evnt: x}", ".trigger.evnt", "Did you mean 'event'?"),
]
MANY_METRICS = "".join(f"  m{n}: {{{METRIC}}}\n" for n in range(500))
MISTAKES = [
    *((METRIC, wrong, f"metrics.m{key}", advice) for wrong, key, advice in METRICS),
    *((PRIMARY, wrong, f"experiments.e{key}", advice) for wrong, key, advice in EXPERIMENTS),
    ("control: a", "control: A", "experiments.e", "is not a variant"),
    ("    start: 2026-03-02\n", "", "experiments.e", "give a start"),
    ("2026-03-02", "02/03/2026", "experiments.e.start", "02/03/2026"),
    (SPLIT, "{a: 1, b: 0}", "experiments.e.variants.b", "greater than 0"),
    (SPLIT, "[a, null]", "experiments.e.variants.1", "is empty"),
    (SPLIT, str(dict.fromkeys(range(60), 1)), "experiments.e.variants", "60, past the limit of 50"),
    ("metrics:\n", "metrics:\n" + MANY_METRICS, "metrics", "past the limit of 500"),
    ("metrics:", "metric:", "metric", "Did you mean 'metrics'?"),
    ("metrics:", "settings: {alpha: 5}\nmetrics:", "settings.alpha", "less than 1"),
    ("metrics:", "settings: {alpha: 0.95}\nmetrics:", "settings.alpha", "write 0.05"),
    ("metrics:", "settings: {alpha: 95%}\nmetrics:", "settings.alpha", "write 0.05"),
    ("metrics:", "settings: {power: 0.2}\nmetrics:", "settings.power", "such as 0.8"),
    ("metrics:", "settings: {surprising_lift: 20}\nmetrics:", "settings.surprising_lift", "20%"),
    ("metrics:", "settings: {prior: {std_dev: 3}}\nmetrics:", "settings.prior.std_dev", "3%"),
    ("metrics:", "plans: {p: {metric: m, mde: 2}}\nmetrics:", "plans.p.mde", "Write 2%"),
    ("path: events", "file: events", "sources.events.file", "Did you mean 'path'?"),
    ("events.csv", "event.csv", "sources.events.path", "Did you mean 'events.csv'?"),
    ("  assignments:", "  assignment:", "sources.assignments", "is required"),
    ("  events:", "  event:", "metrics.m.value", "a source named events"),
    ("    days", "\tdays", "twyman.yml, line 12", "indentation"),
    (METRIC, ROWS + "where: x in ('a', 'b')", "twyman.yml, line 6", "quotes"),
    ("days: 14", "days: 14\n    days: 7", "twyman.yml, line 13", "given twice"),
    (GOOD, "", "definitions", "is empty"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    events = "user_id,occurred_at,event_name,value,category,revenue\nu,2026-03-02,buy,1,hat,3\n"
    users = "".join(f"u{n},a,ios,30\n" for n in range(400))
    (folder / "events.csv").write_text(events)
    (folder / "assignments.csv").write_text("user_id,variant,platform,age\n" + users)
    return folder


def compiled(folder, text):
    (folder / "twyman.yml").write_text(text)
    definitions = load_definitions(folder / "twyman.yml")
    with duckdb.connect() as connection:
        return compile_plan(definitions, 2 * 10**15, {}, folder, DuckWarehouse(connection))


def test_an_empty_section_is_no_mistake(folder):
    assert list(compiled(folder, GOOD + "settings:\n").metrics) == ["m", "age", "inverse"]


@pytest.mark.parametrize(
    ("right", "wrong", "place", "advice"), MISTAKES, ids=[case[1][:60] for case in MISTAKES]
)
def test_a_mistake_is_told_in_one_line(folder, right, wrong, place, advice):
    with pytest.raises(InputError) as caught:
        compiled(folder, GOOD.replace(right, wrong))
    message = str(caught.value)
    assert message.startswith(f"{place}: ") and advice in message
    assert "\n" not in message and len(message.replace(str(folder), "")) < 200


def test_two_ratios_of_each_other_are_circular(folder):
    text = GOOD.replace(METRIC, "type: ratio, numerator: inverse, denominator: sessions_per_user")
    with pytest.raises(InputError, match="'inverse' makes the ratio circular"):
        compiled(folder, text.replace("denominator: clicks_per_user", "denominator: m"))


def test_unquoted_names_keep_their_spelling():
    text = GOOD.replace(SPLIT, "{no: 1, 007: 1, 1.10: 1}").replace("control: a", "control: no")
    experiment = parse_definitions(read_yaml(text, "twyman.yml")).experiments["e"]
    assert (experiment.control, list(experiment.variants)) == ("no", ["no", "007", "1.10"])


@pytest.mark.parametrize("variants", ["{a: 1, on: 1}", "[a, no]"])
def test_a_variant_that_arrives_as_a_boolean_needs_quotes(variants):
    with pytest.raises(InputError, match=r"^experiments\.e\.variants\S*: .* in quotes\.$"):
        parse_definitions(yaml.safe_load(GOOD.replace(SPLIT, variants)))


def test_the_command_line_gives_status_2_and_the_message_alone(folder):
    (folder / "twyman.yml").write_text(GOOD.replace("value: value", "value: vaule"))
    done = command("twyman", "run", cwd=folder)
    message = "Error: metrics.m.value: observations has no column 'vaule'. Did you mean 'value'?"
    assert (done.returncode, done.stdout, done.stderr.splitlines()[-1]) == (2, "", message)
    assert "Traceback" not in done.stderr


def test_plain_dbt_asks_for_quotes_too(tmp_path):
    definitions = yaml.safe_load(GOOD.replace(SPLIT, "{a: 1, yes: 1}"))
    arguments = "--vars", yaml.safe_dump({"twyman": definitions}), "--select", "+twyman_plan"
    paths = "--target-path", tmp_path, "--log-path", tmp_path
    environment = {"TWYMAN_OUT": str(tmp_path)}
    done = command("dbt", "build", *arguments, *paths, cwd=CHECKOUT, env=environment)
    assert done.returncode == 1 and "Put the name in quotes." in done.stdout
    assert "Traceback" not in done.stdout + done.stderr
