"""Undeclared names are masked by a model, and without one no sample gets out."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pytest

from tests.harness import Project, experiment
from tests.rollout.model import needs_model
from twyman.definitions.defaults import NAME_RECOGNISER
from twyman.definitions.loading import parse_definitions
from twyman.errors import InputError
from twyman.rollout.masking import Masker
from twyman.rollout.recogniser import find_model, load_recogniser
from twyman.steps import reviews

ABSENT = {"name_recogniser": "nobody/no-such-model"}


@pytest.fixture(scope="module")
def masker():
    return Masker([], [], load_recogniser(NAME_RECOGNISER, Path()))


@needs_model
@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I am Nora Ellison, at 12 Birch Road.", "I am [name] [name], at [address]."),
        ("please ask nora about it", "please ask [name] about it"),
        ("WHERE IS PAUL DAVIES", "WHERE IS [name] [name]"),
        ("Will the bill for the Paris office wait?", "Will the bill for the Paris office wait?"),
        (" ", " "),
        ("\u200b😀", "\u200b😀"),
    ],
)
def test_undeclared_names_are_masked_in_any_case(masker, text, masked):
    assert masker.mask_all([text]) == [masked]


@needs_model
def test_the_model_gives_the_chances_that_transformers_5_17_gives():
    recogniser = load_recogniser(NAME_RECOGNISER, Path())

    _, chances = recogniser.chances([["Hello"], ["Does", "Jordan", "know", "Washington", "?"]])

    expected = [0.23814, 0.73752, 0.00671, 0.98311]
    assert chances[[1, 3]].ravel() == pytest.approx(expected, abs=1e-4)


@needs_model
def test_a_text_past_the_models_length_is_read_to_its_end(masker):
    text = "The printer on the second floor is jammed again. " * 70 + "Ask Nora Ellison."

    assert masker.mask_all([text]) == [text.replace("Nora Ellison", "[name] [name]")]


@needs_model
def test_a_folder_serves_as_the_model_unless_it_is_cut_short(tmp_path):
    cached = find_model(NAME_RECOGNISER, tmp_path)
    (tmp_path / "whole").symlink_to(cached)
    cut = shutil.copytree(cached, tmp_path / "cut", ignore=shutil.ignore_patterns("*.safetensors"))
    with (cached / "model.safetensors").open("rb") as weights:
        (cut / "model.safetensors").write_bytes(weights.read(100_000))

    assert find_model("whole", tmp_path) == tmp_path / "whole"
    with pytest.raises(InputError, match="no whole DistilBERT"):
        find_model("cut", tmp_path)


def test_a_review_without_the_model_stops_before_any_source_is_read(tmp_path):
    project = Project(tmp_path).define(
        sources={"assignments": {"path": "absent.csv"}, "chats": {"path": "absent.csv"}},
        settings=ABSENT,
        metrics={"chats": {"type": "count", "of": "chats"}},
        experiments={"e": experiment(review={"of": "chats", "columns": ["text"]})},
    )

    with pytest.raises(InputError, match="hf download nobody/no-such-model"):
        project.run()


def test_a_shadow_stages_default_sample_is_withheld_without_the_model(tmp_path, monkeypatch):
    definitions = parse_definitions(
        {
            "sources": {"assignments": {"path": "a.csv"}, "pairs": {"path": "p.csv"}},
            "settings": ABSENT,
            "experiments": {
                "e": experiment(primary="clicks_per_user", stages={"shadow": {"source": "pairs"}})
            },
        }
    )
    plan = SimpleNamespace(definitions=definitions, base_dir=tmp_path)
    monkeypatch.setattr(reviews, "read_plan", lambda table: plan)
    samples = pa.Table.from_pylist([{"kind": "shadow", "review_key": "k", "text": "Hi Nora"}])

    assert reviews.reviews_step(lambda name: samples)["text"].to_pylist() == [reviews.WITHHELD]
