"""Tells which words name a person or a place, with a model that is already on this machine."""

import json
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from twyman.definitions.document import Definitions
from twyman.errors import InputError
from twyman.rollout.distilbert import DistilBert

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_LIBRARIES = ("huggingface_hub", "safetensors", "tokenizers")
# A long text is read in overlapping windows, each within the model's 512 tokens.
_WINDOW_WORDS, _OVERLAP_WORDS, _MOST_PIECES = 100, 10, 5
_WINDOWS_AT_ONCE = 32
# A name that is missed costs more than a word that is masked.
_LEAST_CHANCE = 0.2


def find_model(name: str, base_dir: Path) -> Path:
    """A folder, or a model in the Hugging Face cache. Never downloads. Raises `InputError`."""
    folder = base_dir / Path(name).expanduser()
    download = f"`hf download {name} {' '.join(_FILES)}`"
    if not all(map(find_spec, _LIBRARIES)):
        steps = "" if folder.is_dir() else f", then {download}"
        raise _missing(f"In Twyman's folder, run `pip install '.[review]'`{steps}")
    if not folder.is_dir():
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(name, _FILES[0])
        except ValueError:
            raise _missing(f"'{name}' is no folder. Name one with {', '.join(_FILES)}") from None
        folder = Path(config).parent if isinstance(config, str) else folder
    if not all((folder / file).is_file() for file in _FILES):
        raise _missing(f"Run {download}, or name a folder with those files")
    _check_model(folder)
    return folder


def _missing(advice: str) -> InputError:
    return InputError(
        f"settings.name_recogniser: masking the names in review samples needs a model. {advice}. "
        "If the text names nobody outside the `names` columns, set it to none."
    )


def _check_model(folder: Path) -> None:
    from safetensors import SafetensorError, safe_open

    try:
        safe_open(folder / "model.safetensors", "numpy")
        config = json.loads((folder / "config.json").read_bytes())
        is_fit = config["model_type"] == "distilbert" and "B-PER" in config["id2label"].values()
    except (ValueError, KeyError, SafetensorError):
        is_fit = False
    if not is_fit:
        raise _missing(f"{folder} holds no whole DistilBERT model with the label B-PER")


class Recogniser:
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        config = json.loads((folder / "config.json").read_bytes())
        weights = load_file(folder / "model.safetensors")
        self._model = DistilBert(weights, config["n_layers"], config["n_heads"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._vocabulary = self._tokenizer.get_vocab()
        labels = [config["id2label"][str(n)] for n in range(len(config["id2label"]))]
        self._kinds = np.array([[one[2:] == kind for kind in ("PER", "LOC")] for one in labels])

    def label(self, texts: Sequence[Sequence[str]]) -> list[list[str]]:
        """For each word of each text: "name", "place" or ""."""
        chances = [np.zeros((len(words), 2)) for words in texts]
        windows = [
            (chance[start : start + _WINDOW_WORDS], words[start : start + _WINDOW_WORDS])
            for chance, words in zip(chances, texts, strict=True)
            for start in range(0, len(words), _WINDOW_WORDS - _OVERLAP_WORDS)
        ]
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            batch = windows[first : first + _WINDOWS_AT_ONCE]
            found = self.chances([words for _, words in batch])
            for (so_far, _), chance in zip(batch, found, strict=True):
                np.maximum(so_far, chance, out=so_far)
        return [
            ["name" if p > _LEAST_CHANCE else "place" if q > _LEAST_CHANCE else "" for p, q in text]
            for text in chances
        ]

    def chances(self, windows: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Each word's chance of naming a person, and a place, going by its first piece."""
        pieces = [[self._pieces(word) for word in words] for words in windows]
        opening, closing = self._vocabulary["[CLS]"], self._vocabulary["[SEP]"]
        tokens = [[opening, *(p for word in words for p in word), closing] for words in pieces]
        return [
            found[np.cumsum([1, *map(len, words[:-1])])] @ self._kinds
            for found, words in zip(self._model.classify(tokens), pieces, strict=True)
        ]

    def _pieces(self, word: str) -> list[int]:
        ids = self._tokenizer.encode(self._recased(word), add_special_tokens=False).ids
        return ids[:_MOST_PIECES] or [self._vocabulary["[UNK]"]]

    def _recased(self, word: str) -> str:
        """The model learnt from edited prose, but people type names in any letter case."""
        if len(word) == 1 or not (word.islower() or word.isupper()):
            return word
        # The vocabulary lists the commonest words first.
        forms = word.title(), word.lower(), word
        return min(forms, key=lambda form: self._vocabulary.get(form, math.inf))


def load_recogniser(name: str, base_dir: Path) -> Recogniser | None:
    return None if name == "none" else Recogniser(find_model(name, base_dir))


def is_asked_for(definitions: Definitions) -> bool:
    """A shadow stage's default sample is not worth stopping a rollout's decisions for."""
    return any(
        e.review or (e.stages and e.stages.shadow and e.stages.shadow.sample)
        for e in definitions.experiments.values()
    )


def require_recogniser(definitions: Definitions, base_dir: Path) -> None:
    """Raises `InputError` now, rather than after the heavy work."""
    name = definitions.settings.name_recogniser
    if name != "none" and is_asked_for(definitions):
        find_model(name, base_dir)
