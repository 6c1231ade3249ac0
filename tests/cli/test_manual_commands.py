"""Gives each shell command in the manual to its program's own option parser, and runs none."""

import argparse
import re
import runpy
import shlex
import subprocess
import tomllib
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import pytest
import typer
import yaml
from typer.main import get_command

from tests.cli.manual import BLOCKS, code_spans
from tests.harness import CHECKOUT
from twyman.cli.app import app
from twyman.running.summary import parse_decisions

EXTRAS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"][
    "optional-dependencies"
]


def parse(command, arguments):
    """The options of a Click or Typer command, or of the subcommand that is named."""
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command.make_context(command.name, list(arguments)).params


def twyman(arguments, folder):
    options = parse(get_command(app), arguments)
    for decisions in options.get("fail_on") or ():
        parse_decisions(decisions)
    if arguments[0] == "run" and options["target"]:
        profile = yaml.safe_load((CHECKOUT / "profiles.yml").read_text())["twyman"]
        assert options["target"] in profile["outputs"]


def dbt(arguments, folder):
    from dbt.cli.main import cli

    parse(cli, arguments)


def dagster(arguments, folder):
    parse(pytest.importorskip("dagster._cli").cli, arguments)
    assert (folder / arguments[arguments.index("-f") + 1]).is_file()


class Parsed(Exception):
    """Stops a benchmark once it has read its options."""


def python(arguments, folder):
    if arguments[0] != "-m":
        (script,) = arguments
        assert (folder / script).is_file()
        return
    _, module, *options = arguments
    spec = find_spec(module)
    source = Path(find_spec(f"{module}.__main__").origin if spec.parent == module else spec.origin)
    assert re.search(r"\.parse_args\(\)|typer\.run\(", source.read_text()), "it would really run"
    if "import tea_tasting" in source.read_text():
        pytest.importorskip("tea_tasting")
    parse_args = argparse.ArgumentParser.parse_args

    def stop_argparse(parser):
        parse_args(parser, options)
        raise Parsed

    def stop_typer(function):
        alone = typer.Typer(add_completion=False)
        alone.command()(function)
        parse(get_command(alone), options)
        raise Parsed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Parsed):
        patch.setattr(argparse.ArgumentParser, "parse_args", stop_argparse)
        patch.setattr(typer, "run", stop_typer)
        runpy.run_path(str(source), run_name="__main__")


def make(arguments, folder):
    subprocess.run(["make", "--dry-run", *arguments], cwd=folder, check=True, capture_output=True)


def pip(arguments, folder):
    assert arguments in [["install", "."], *(["install", f".[{extra}]"] for extra in EXTRAS)]


def airflow(arguments, folder):
    """Airflow is no dependency, so its parser is not here. Only the DAG's name is checked."""
    if arguments != ["db", "migrate"]:
        assert arguments[:2] == ["dags", "test"]
        assert (folder / "examples" / "airflow" / f"{arguments[2]}.py").is_file()


def cp(arguments, folder):
    assert len(arguments) == 2 and (folder / arguments[0]).is_file()


def cd(arguments, folder):
    assert len(arguments) == 1


def source(arguments, folder):
    assert arguments == [".venv/bin/activate"]


def export(arguments, folder):
    for setting in arguments:
        name = setting.split("=")[0]
        if "TWYMAN" in name or name.startswith("PG"):
            assert name.removeprefix("AIRFLOW_VAR_") in readers_of_variables()


@cache
def readers_of_variables():
    """The words of the files that read the environment, in capitals."""
    files = [CHECKOUT / "profiles.yml", CHECKOUT / "dbt_project.yml"]
    files += [*CHECKOUT.glob("dbt_project/macros/**/*.sql"), *CHECKOUT.glob("examples/*/*.py")]
    return {word for file in files for word in re.findall(r"\w+", file.read_text().upper())}


PROGRAMS = {
    program.__name__: program
    for program in (twyman, dbt, dagster, python, make, pip, airflow, cp, cd, source, export)
}


def check(line, folder=CHECKOUT):
    words = shlex.split(re.sub(r" > ?\S+", "", line), comments=True)
    for is_joint, command in groupby(words, lambda word: word == "&&"):
        if not is_joint:
            command = list(command)
            while "=" in command[0]:
                export([command.pop(0)], folder)
            name = Path(command[0]).name
            assert name in PROGRAMS, f"add a check for {name} to PROGRAMS"
            PROGRAMS[name](command[1:], folder)


def fenced_lines():
    for page, language, text in BLOCKS:
        folder = (CHECKOUT / page).parent if page.startswith("examples/") else CHECKOUT
        for line in text.splitlines() if language in ("sh", "cron") else ():
            if language == "cron":
                line = re.fullmatch(r"(?:[\d*,/-]+ ){5}(.+)", line)[1]
            yield pytest.param(line, folder, id=f"{page}: {line[:60]}")


def commands_in_text():
    """Leaves out a command's bare name, and an option that is named without its value."""
    for span in code_spans():
        is_command = re.match(r"(twyman|dbt|make|pip|python) ", span)
        if is_command and not re.fullmatch(r"(twyman|dbt) \w+|.* --[\w-]+", span):
            yield span.replace("\n", " ").replace("--project-dir DIR", "--project-dir .")


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(CHECKOUT)


@pytest.mark.parametrize(("line", "folder"), list(fenced_lines()))
def test_each_line_of_a_shell_block_parses(line, folder):
    check(line, folder)


@pytest.mark.parametrize("line", list(commands_in_text()))
def test_each_command_in_the_text_parses(line):
    check(line)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("cd shop && twyman run --output results", "No such option"),
        ("twyman run --fail-on rollback", "rollback"),
        ("twyman run --target oracle", "oracle"),
        ("twyman analyze users.csv --variant group", "control"),
        ("TWYMAN_OUTPUT=x twyman run", "TWYMAN_OUTPUT"),
        ("dbt build --without package:twyman", "No such option"),
        ("python -m benchmarks.kills --count 3", "^2$"),
        ("python -m benchmarks.alerts --count 3", "No such option"),
        ("make everything", "non-zero"),
        ("pip install '.[oracle]'", "oracle"),
        ("tar xf export.tar", "add a check for tar"),
    ],
)
def test_a_wrong_command_is_caught(line, complaint):
    with pytest.raises((Exception, SystemExit), match=complaint):
        check(line)
