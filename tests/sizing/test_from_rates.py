import pytest
from typer.testing import CliRunner

from twyman.cli.app import app
from twyman.errors import InputError


def plan(arguments):
    result = CliRunner().invoke(app, ["plan", *arguments.split()], catch_exceptions=False)
    return result.output


def test_a_short_test_still_runs_two_weeks():
    text = plan("--baseline 0.12 --target 0.10 --daily-traffic 1200")

    assert "3,839 per variant" in text
    assert "6.4 days, so run for two weeks" in text
    assert "users are randomised" in text


def test_a_rarely_rated_metric_is_not_feasible_and_two_weeks_can_detect_less():
    text = plan("--baseline 0.70 --target 0.73 --daily-traffic 1200 --share 0.08")

    assert "3,551 per variant" in text
    assert "74 days. This is not feasible" in text
    # 672 ratings per variant: 2.8016² × (0.21 + 0.767 × 0.233) / 0.067² = 679.
    assert "from 70% to 76.7%" in text


def test_a_design_effect_multiplies_the_size_and_the_weeks_round_up():
    text = plan("--baseline 0.12 --target 0.10 --daily-traffic 1200 --design-effect 2.5")

    assert "9,596 per variant" in text
    assert "3 weeks (21 days)" in text


@pytest.mark.parametrize(
    "arguments",
    [
        "--baseline 12 --target 10",
        "--baseline 0.1 --target 0.1",
        "--baseline 0.1 --target 0.2 --alpha 0",
        "--baseline 0.1 --target 0.2 --power 0",
        "--mde 0.1",
        "",
    ],
)
def test_what_cannot_be_planned_is_an_input_error(arguments):
    with pytest.raises(InputError):
        plan(arguments)
