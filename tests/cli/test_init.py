import pytest

from tests.harness import command
from twyman.starters.sample import FILES


@pytest.mark.parametrize("name", FILES)
def test_init_writes_nothing_where_a_file_exists(tmp_path, name):
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    done = command("twyman", "init", tmp_path)
    assert done.returncode == 2 and str(mine) in done.stderr
    assert {path: path.read_text() for path in tmp_path.rglob("*.*")} == {mine: "mine"}


def test_init_explains_a_folder_that_is_a_file(tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = command("twyman", "init", tmp_path / "taken")
    assert done.returncode == 2 and "cannot write" in done.stderr
