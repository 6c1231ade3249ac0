"""The demo, built by plain dbt with its own SQL tests on, and the manual's examples run on it."""

import re
import shlex

import duckdb
import pytest

from tests.harness import CHECKOUT, command
from twyman.definitions.document import library
from twyman.definitions.loading import load_definitions
from twyman.definitions.settings import Settings
from twyman.plan.compiler import compile_plan
from twyman.simulate.demo import write_demo
from twyman.warehouse.duck import DuckWarehouse

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
DEFINITIONS = (CHECKOUT / "docs" / "definitions.md").read_text()


def blocks(language, *pages):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in pages for block in pattern.findall(page.read_text())]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    paths = ["--target-path", out, "--log-path", out, "--vars", "{twyman_self_test: true}"]
    built = command("dbt", "build", *paths, cwd=CHECKOUT, env={"TWYMAN_OUT": str(out)})
    assert built.returncode == 0, built.stdout
    with duckdb.connect(out / "warehouse.duckdb", read_only=True) as warehouse:
        yield warehouse, built.stdout


def test_the_build_runs_the_unit_tests_and_warns_of_untrusted_experiments(demo):
    assert len(re.findall(r"PASS twyman_\w+::", demo[1])) == 4
    assert "WARN=1 ERROR=0" in demo[1]


def test_the_demo_has_means_ratios_and_quantiles_with_intervals(demo):
    rows = demo[0].sql(
        "select metric from experiment_results where experiment_id = 'faster_pages' "
        "and segment = 'all' and ci_low < effect and effect < ci_high and is_trusted"
    )

    assert {"clicks_per_user", "click_through_rate", "load_time_p75"} <= set(rows.df().metric)


@pytest.mark.parametrize("query", blocks("sql", *PAGES))
def test_each_query_in_the_manual_runs(demo, query):
    rows = demo[0].sql(query).fetchall()

    assert rows or "experiment_reviews" in query  # the demo has no reviews


@pytest.mark.parametrize("code", blocks("python", CHECKOUT / "README.md"))
def test_the_readme_s_python_runs(code):
    names = {}

    exec(code, names)

    assert names["result"].ci_low < names["result"].effect < names["result"].ci_high


def test_the_plans_from_rates_print_what_the_manual_says():
    page = CHECKOUT / "docs" / "rollouts.md"

    outputs = [command(*shlex.split(line)).stdout for line in blocks("sh", page)[0].splitlines()]

    figures = re.findall(r"[\d,]+(?= per variant)|[\d.]+(?= days[,.])", " ".join(outputs))
    assert len(figures) == 4
    assert all(figure in page.read_text() for figure in figures)


def test_the_example_definitions_compile(tmp_path):
    write_demo(tmp_path)
    (tmp_path / "twyman.yml").write_text(blocks("yaml", CHECKOUT / "docs" / "definitions.md")[0])
    definitions = load_definitions(tmp_path / "twyman.yml")

    plan = compile_plan(definitions, 2**61 // 1000, {}, tmp_path, DuckWarehouse(duckdb.connect()))

    assert set(definitions.metrics) < set(plan.metrics)


def test_every_setting_and_library_metric_is_documented():
    assert [n for n in [*Settings.model_fields, *library()] if f"`{n}`" not in DEFINITIONS] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []
