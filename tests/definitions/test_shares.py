"""Percentages mean what they say, in the definitions and on the command line."""

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from twyman.cli.app import app
from twyman.definitions.document import Definitions
from twyman.definitions.json_schema import editor_schema
from twyman.definitions.loading import parse_definitions, read_yaml
from twyman.errors import InputError

TEXT = """
sources: {assignments: {path: a.csv}}
settings: {alpha: 10%, power: 90%, surprising_lift: 150%, prior: {mean: -1%, std_dev: 2.5 %}}
metrics:
  load: {type: average, of: assignments, value: load, better: lower}
  crashes: {type: proportion, of: assignments, value: crashed, better: lower}
  per_mille: {type: proportion, of: assignments, value: crashed, scale: 1000}
experiments:
  e:
    control: a
    variants: [a, b]
    mde: 0.7%
    guardrails: {load: 5%, crashes: 200%, per_mille: {absolute: 2}}
"""


def test_percentages_are_shares_and_survive_being_stored():
    definitions = parse_definitions(read_yaml(TEXT, "twyman.yml"))
    settings, experiment = definitions.settings, definitions.experiments["e"]

    assert (settings.alpha, settings.power, settings.surprising_lift) == (0.1, 0.9, 1.5)
    assert (settings.prior.mean, settings.prior.std_dev, experiment.mde) == (-0.01, 0.025, 0.007)
    assert [guardrail.margin for guardrail in experiment.guardrails.values()] == [0.05, 2, 2]
    assert Definitions.model_validate_json(definitions.model_dump_json()) == definitions


def test_editors_accept_percentages_and_flag_a_bare_five():
    validator = jsonschema.Draft202012Validator(editor_schema())

    assert validator.is_valid(yaml.safe_load(TEXT))
    assert not validator.is_valid(yaml.safe_load(TEXT.replace("load: 5%", "load: 5")))


def test_a_margin_that_a_rate_could_never_pass_is_refused():
    text = TEXT.replace("crashes: 200%", "crashes: {absolute: 1}")

    with pytest.raises(InputError, match=r"guardrails\.crashes\.absolute: .* write 0\.01\.$"):
        parse_definitions(read_yaml(text, "twyman.yml"))


def plan(options):
    return CliRunner().invoke(app, ["plan", *options.split()])


def test_the_plan_command_reads_percentages():
    done = plan("--baseline 12% --target 10% --alpha 5% --power 80% --share 50% --daily 2400")

    assert "3,839 per variant" in done.output and "6.4 days" in done.output


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--baseline 12 --target 10", "such as 0.05 or 5%"),
        ("--baseline 0.12 --target 0.1 --alpha 0.95", "write 0.05"),
        ("--baseline 0.12 --target 0.1 --power 80", "such as 0.05 or 5%"),
        ("--baseline 0.12 --target 0.1 --power 0.2", "such as 0.8"),
        ("--baseline 0.12 --target 0.1 --design-effect 0.2", "--design-effect"),
        ("--metric m --mde 2", "Write 2%"),
    ],
)
def test_the_plan_command_refuses_what_means_something_else(options, advice):
    done = plan(options)

    assert done.exit_code != 0 and advice in f"{done.output} {done.exception}"
