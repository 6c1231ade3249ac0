"""s3:// against moto and gs:// against a stand-in, both on loopback, with made-up credentials."""

import logging
import sys
import traceback

import pytest

from tests.sources.stores import KEY, SECRET
from twyman.definitions.loading import parse_source
from twyman.errors import InputError

pytestmark = pytest.mark.usefixtures("stand_in")
HEADER = "user_id,variant\n"


def test_objects_prefixes_and_globs(stage, s3, parquet, tmp_path):
    parquet("select 'v' as user_id, 'b' as variant", "local.parquet")
    objects = {
        "out/day=1/a.csv": HEADER + "u,a\n",
        "out/day=2/b.parquet": (tmp_path / "local.parquet").read_bytes(),
        "out/day=2/_SUCCESS": "{}",
        "out/day=3/": "",
        "out-old/c.csv": HEADER + "w,c\n",
    }
    for key, content in objects.items():
        s3.put_object(Key=key, Body=content)

    def read(path):
        result = stage(path=path, kind="assignments", mentioned=["day"])
        assert KEY not in result.staged.sql and SECRET not in result.staged.sql
        return sorted((row["variant"], row["day"]) for row in result.rows)

    for path in ("s3://shop/out", "s3://shop/out/", "s3://shop/out/**", "s3://shop/out/day=*"):
        assert read(path) == [("a", 1), ("b", 2)]
    assert read("s3://shop") == [("a", 1), ("b", 2), ("c", None)]
    s3.put_object(Key="out/day=1/a.csv", Body=HEADER + "u,z\n")
    assert read(["s3://shop/out/day=1/a.csv", "local.parquet"]) == [("b", None), ("z", 1)]
    for path in ("s3://shop/nothing", "s3://shop/*.tsv", "s3://no-such-bucket/a.csv"):
        with pytest.raises(InputError, match="no data file matches s3://"):
            read(path)


def test_google_storage(stage, stand_in):
    pytest.importorskip("gcsfs")
    stand_in.objects = {f"out/{v}.csv": f"{HEADER}u,{v}\n".encode() for v in "ab"}
    for path in ("gs://shop/out", "gs://shop/out/*.csv"):
        assert sorted(stage(path=path, kind="assignments")["variant"]) == ["a", "b"]
    assert all("/b/shop/o" in path for path, _ in stand_in.requests)
    assert sum("alt=media" in path for path, _ in stand_in.requests) == 2


@pytest.mark.parametrize(("scheme", "library"), [("s3", "s3fs"), ("gs", "gcsfs")])
def test_a_refusal_shows_no_credential(stage, stand_in, caplog, scheme, library):
    pytest.importorskip(library)
    caplog.set_level(logging.INFO)
    with pytest.raises(InputError, match=f"cannot read {scheme}://private/a.csv") as caught:
        stage(path=f"{scheme}://private/a.csv")
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert stand_in.requests
    assert KEY not in shown and SECRET not in shown


def test_without_credentials_no_metadata_service_is_asked(stage, stand_in, monkeypatch):
    pytest.importorskip("s3fs")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(InputError, match="NoCredentialsError.*TWYMAN_MACHINE_ROLE"):
        stage(path="s3://shop/a.csv")
    assert stand_in.requests == []


def test_a_missing_extra_is_named(stage, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(InputError, match="`s3` extra"):
        stage(path="s3://shop/a.csv")


@pytest.mark.parametrize(
    "path",
    [
        f"s3://{KEY}:{SECRET}@shop/a.csv",
        f"s3://{KEY}:a/{SECRET}@shop/a.csv",
        ["a.csv", f"gs://shop/a.csv?signature={SECRET}"],
        f"ftp://shop/{SECRET}",
    ],
)
def test_a_path_cannot_hold_credentials(path):
    with pytest.raises(InputError, match="path") as caught:
        parse_source({"path": path}, "sources.events")
    assert SECRET not in str(caught.value)
