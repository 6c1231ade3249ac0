"""Definitions in several files, and YAML that would take all the memory."""

import pytest

from twyman.definitions.loading import load_definitions, parse_definitions, read_yaml
from twyman.errors import InputError

MAIN = "sources: {events: {path: e.csv}, assignments: {path: a.csv}}\n"
METRIC = "metrics:\n  paid: {type: proportion, of: observations, where: is_purchase}\n"
EXPERIMENT = """experiments:
  tab: {start: 2026-03-02, days: 7, control: no, variants: {no: 1, 007: 1}, primary: paid}
"""


@pytest.fixture
def load(tmp_path):
    def run(include, **changes):
        files = {"twyman": f"include: {include}\n{MAIN}", "metrics/shop": METRIC}
        files |= {"teams/web/tab": EXPERIMENT, "teams/blank": "# none yet\n"} | changes
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.yml").write_text(text)
        return load_definitions(tmp_path / "twyman.yml")

    return run


@pytest.mark.parametrize(
    "include",
    ["[metrics/*.yml, teams/**/*.yml]", "[teams, metrics, metrics/shop.yml]", "'**/*.yml'"],
)
def test_several_files_mean_what_one_would(load, include):
    whole = parse_definitions(read_yaml(MAIN + METRIC + EXPERIMENT, "one.yml"))
    assert load(include) == whole
    assert list(whole.experiments["tab"].variants) == ["no", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (METRIC, "metrics.paid: is defined twice, in metrics/shop.yml and in more.yml"),
        (MAIN, "sources.events: is defined twice, in twyman.yml and in more.yml"),
        ("metrics: {n: {type: count, off: sessions}}", "more.yml: metrics.n.off: unknown key"),
        (EXPERIMENT.replace("tab", "x").replace("paid", "pad"), "more.yml: experiments.x.primary"),
        ("metric: {}", "more.yml: unknown section 'metric'. Did you mean 'metrics'"),
        ("metrics: [a]", "more.yml: metrics: should be like"),
        ("- a", "more.yml: should hold sections"),
        ("metrics: {a", "more.yml, line"),
        ("include: [teams]", "only the main file"),
        ("sources: {orders: {model: orders}}", "Define this source in dbt_project.yml"),
    ],
)
def test_a_mistake_names_its_file(load, text, message):
    with pytest.raises(InputError, match=message):
        load("[metrics, teams, more.yml]", more=text)


def test_a_pattern_must_match(load):
    with pytest.raises(InputError, match=r"include: no file matches 'metrics/\*\.yaml'"):
        load("[metrics/*.yaml]")


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{i + 1}: &a{i + 1} {{<<: [{f'*a{i},' * 9}]}}\n" for i in range(12)),
        "a: &a [*a]",
        "[" * 100_000,
    ],
    ids=["lists", "merges", "itself", "deep"],
)
def test_yaml_that_explodes_is_refused(text):
    with pytest.raises(InputError, match=r"twyman\.yml, line \d+: .*(aliases|nesting)"):
        read_yaml(text, "twyman.yml")


def test_a_template_can_serve_every_experiment():
    text = f"base: &base {{description: {'x' * 500}}}\n"
    text += "".join(f"e{i}: {{<<: *base, days: 7}}\n" for i in range(2000))
    assert read_yaml(text, "twyman.yml")["e1999"] == {"description": "x" * 500, "days": "7"}
