"""Twyman as people get it: installed outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
import zipfile

import duckdb
import pytest

from tests.harness import CHECKOUT


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    )


def install(requirement, folder):
    """Twyman alone. Its dependencies stay those of this environment."""
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, requirement)
    return folder


def installed_files(folder):
    files = [path for path in (folder / "twyman").rglob("*") if path.is_file()]
    return {p.relative_to(folder): p.read_bytes() for p in files if p.suffix != ".pyc"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listed.stdout.splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, repository)
    [wheel] = folder.glob("*.whl")
    assert "twyman/dbt/dbt_project.yml" in zipfile.ZipFile(wheel).namelist()
    return install(wheel, folder / "site")


def test_init_then_run_gives_results_and_leaves_the_install_untouched(from_wheel, tmp_path):
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(from_wheel)}}
    before = installed_files(from_wheel)

    where = run(sys.executable, "-c", "from twyman.project import *; print(PROJECT_DIR)", **options)
    run(from_wheel / "bin" / "twyman", "init", **options)
    scorecard = run(from_wheel / "bin" / "twyman", "run", **options)

    with duckdb.connect(tmp_path / "twyman_out" / "results.duckdb", read_only=True) as results:
        decisions = results.sql(
            "select experiment_id, decision from experiment_decisions"
        ).fetchall()
    assert where.stdout.startswith(str(from_wheel))
    assert decisions == [("faster_pages", "ship")]
    assert "faster_pages" in scorecard.stdout
    assert installed_files(from_wheel) == before


def test_a_git_url_installs_the_same_files(repository, from_wheel, tmp_path):
    from_git = install(f"git+{repository.as_uri()}", tmp_path)

    assert installed_files(from_git) == installed_files(from_wheel)
