import pytest

from tests.harness import command
from tests.report.tables import Tables
from twyman.cli.report import present
from twyman.errors import InputError
from twyman.report import sections


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_rewrite_drops_stale_pages_and_keeps_other_files(tmp_path):
    present(Tables().experiment("old").write(tmp_path), quiet=True)
    pages = tmp_path / "report" / "experiments"
    (pages / "notes.html").write_text("mine")
    with (tmp_path / "report" / "twyman-files.txt").open("a") as manifest:
        manifest.write("../results.duckdb\n")

    present(Tables().experiment("new").write(tmp_path), quiet=True)

    assert {page.name for page in pages.iterdir()} == {"new.html", "new.md", "notes.html"}
    assert (tmp_path / "results.duckdb").exists()


def test_a_file_of_someone_elses_is_not_replaced(tmp_path):
    index = Tables().experiment("one").write(tmp_path) / "report" / "index.html"
    index.parent.mkdir()
    index.write_text("mine")
    with pytest.raises(InputError, match="index.html was not written by Twyman"):
        present(tmp_path)
    assert contents(index.parent) == {index: b"mine"}


def test_a_failure_midway_leaves_the_old_report(tmp_path, monkeypatch):
    present(Tables().experiment("a").write(tmp_path), quiet=True)
    before = contents(tmp_path / "report")

    def fail_on_the_second(experiment):
        if experiment.name == "b":
            raise OSError("No space left on device")
        return []

    monkeypatch.setattr(sections, "funnels", fail_on_the_second)
    with pytest.raises(OSError, match="No space"):
        present(Tables().experiment("a", "do_not_ship").experiment("b").write(tmp_path))
    assert contents(tmp_path / "report") == before


def test_missing_results_are_bad_input(tmp_path):
    done = command("twyman", "report", "--out", tmp_path)
    assert done.returncode == 2
    assert "Run `twyman run` first" in done.stderr
    assert not list(tmp_path.iterdir())


def test_unreadable_results_are_bad_input(tmp_path):
    (tmp_path / "results.duckdb").write_text("not a database")
    with pytest.raises(InputError, match="Cannot read the results"):
        present(tmp_path)
