"""The demo, built by plain dbt with its own SQL tests on, and the manual's examples run on it."""

import re
import shlex
from types import SimpleNamespace

import duckdb
import pytest
import yaml

from tests.cli.manual import BLOCKS, PAGES, blocks, first_line
from tests.harness import CHECKOUT, command, experiment
from twyman.checks.battery import CHECK_NAMES
from twyman.checks.own_suites import own_suites
from twyman.definitions.document import library
from twyman.definitions.experiment import Experiment
from twyman.definitions.loading import load_definitions, parse_definitions, read_yaml
from twyman.definitions.settings import Settings
from twyman.definitions.source import Source
from twyman.plan.compiler import compile_plan
from twyman.simulate.demo import write_demo
from twyman.warehouse.duck import DuckWarehouse

ASSISTANT = CHECKOUT / "examples" / "assistant" / "twyman.yml"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Has the name that the manual's commands and code expect."""
    folder = tmp_path_factory.mktemp("demo") / "twyman_out"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module")
def demo(out):
    paths = ["--target-path", out, "--log-path", out, "--vars", "{twyman_self_test: true}"]
    built = command("dbt", "build", *paths, cwd=CHECKOUT, env={"TWYMAN_OUT": str(out)})
    assert built.returncode == 0, built.stdout
    with duckdb.connect(out / "warehouse.duckdb", read_only=True) as warehouse:
        yield warehouse, built.stdout


def test_every_block_is_of_a_kind_that_is_tested():
    everywhere = {"sql", "python", "yaml", "sh", "cron"}  # the last two in tests/cli
    on_one_page = [("docs/tutorial.md", "csv")] * 3 + [("docs/tutorial.md", "text")]
    drawings = [("docs/architecture.md", "mermaid")]

    others = [(block.page, block.language) for block in BLOCKS if block.language not in everywhere]

    assert sorted(others) == sorted(on_one_page + drawings)


def test_the_build_runs_the_unit_tests_and_warns_of_untrusted_experiments(demo):
    assert len(re.findall(r"PASS twyman_\w+::", demo[1])) == 6
    assert "WARN=1 ERROR=0" in demo[1]


def test_the_demo_has_means_ratios_and_quantiles_with_intervals(demo):
    rows = demo[0].sql(
        "select metric from experiment_results where experiment_id = 'faster_pages' "
        "and segment = 'all' and ci_low < effect and effect < ci_high and is_trusted"
    )

    assert {"clicks_per_user", "click_through_rate", "load_time_p75"} <= set(rows.df().metric)


@pytest.mark.parametrize("query", blocks("sql"), ids=first_line)
def test_each_query_in_the_manual_runs(demo, query):
    rows = demo[0].sql(query).fetchall()

    assert rows or "experiment_reviews" in query  # the demo has no reviews


@pytest.mark.parametrize("code", blocks("python"), ids=first_line)
def test_each_python_block_runs_and_shows_something(demo, out, code, monkeypatch, capfd):
    monkeypatch.chdir(out.parent)

    exec(code, {})

    shown = capfd.readouterr().out
    assert re.search(r"\d", shown) and "None" not in shown
    assert all(figure in shown for figure in re.findall(r"print.*# (\d+)", code))


def test_the_report_is_written_again_from_the_results(demo, out):
    (line,) = blocks("sh", "docs/report.md")

    done = command(*shlex.split(line), cwd=out.parent)

    assert done.returncode == 0, done.stderr
    assert (out / "report" / "experiments" / "faster_pages.html").is_file()


def test_the_plans_from_rates_print_what_the_manual_says():
    page = CHECKOUT / "docs" / "rollouts.md"
    lines = blocks("sh", "docs/rollouts.md")[0].splitlines()

    outputs = [command(*shlex.split(line)).stdout for line in lines]

    figures = re.findall(r"[\d,]+(?= per variant)|[\d.]+(?= days[,.])", " ".join(outputs))
    assert len(figures) == 4
    assert all(figure in page.read_text() for figure in figures)


def test_the_example_definitions_compile(tmp_path):
    write_demo(tmp_path)
    (tmp_path / "twyman.yml").write_text(blocks("yaml", "docs/definitions.md")[0])
    definitions = load_definitions(tmp_path / "twyman.yml")

    plan = compile_plan(definitions, 2**61 // 1000, {}, tmp_path, DuckWarehouse(duckdb.connect()))

    assert set(definitions.metrics) < set(plan.metrics)


def in_context(fragment):
    """Whole definitions around a part of them. Rollouts' parts go into the assistant example."""
    if set(fragment) <= {"plans", "stages", "review"}:
        document = read_yaml(ASSISTANT.read_text(), ASSISTANT.name)
        document["sources"] |= {name: {"path": "x.csv"} for name in ("cases", "paired_outputs")}
        is_of_experiment = "plans" not in fragment
        (document["experiments"]["better_retrieval"] if is_of_experiment else document).update(
            fragment
        )
        return document
    given = fragment.get("sources", {"events": {"path": "x.csv"}})
    sources = {"assignments": {"path": "x.csv"}} | given
    return (
        {"experiments": {"any": experiment(primary="sessions_per_user")}}
        | fragment
        | {"sources": sources}
    )


@pytest.mark.parametrize("text", blocks("yaml"), ids=first_line)
def test_each_yaml_block_is_valid(text, tmp_path):
    document = read_yaml(text, "the block")

    if "packages" in document:
        from dbt.config.project import package_config_from_data

        assert package_config_from_data(yaml.safe_load(text)).packages
    elif "expectations" in document:
        (tmp_path / "suite.yml").write_text(text)
        definitions = SimpleNamespace(settings=Settings(expectations="."))
        (suite,) = own_suites(SimpleNamespace(definitions=definitions, base_dir=tmp_path))
        assert len(suite.expectations) == len(document["expectations"])
    elif "vars" in document:
        assert parse_definitions(document["vars"]["twyman"]).experiments
    else:
        assert parse_definitions(in_context(document)).sources


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("definitions.md", [*Settings.model_fields, *Experiment.model_fields, *library()]),
        ("sources.md", Source.model_fields),
        ("pitfalls.md", CHECK_NAMES),
    ],
)
def test_every_name_is_documented(page, names):
    text = (CHECKOUT / "docs" / page).read_text()

    assert [name for name in names if f"`{name}`" not in text] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page

        assert target.exists()
        assert not anchor or anchor in anchors(target)
