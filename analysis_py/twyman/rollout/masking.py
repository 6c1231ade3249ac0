"""Takes out of a text whatever could say who wrote it, or who it is about."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

from twyman.rollout.addresses import ADDRESS
from twyman.rollout.recogniser import Recogniser

_EMAIL = re.compile(r"[^\s@<>()\[\],;]+\s?@\s?[\w-]+(?:\.[\w-]+)*")
_PHONE = re.compile(r"(?<![\w-])\+?\(?\d(?:[\s()./-]{0,3}\d){6,}(?![\w-])")
_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"\w+(?:[-./:]\w+)*")
_MASK_OR_WORD = re.compile(r"\[\w+\]|[^\W_]+|\S")
_ADDRESS_PARTS = re.compile(r"(?:\b\d{1,4}[a-z]?,? (?:The )?)?\[address\](?:[ ,-]+\[address\])*")
_DIGITS_OF_AN_ID = 5
_DIGITS_OF_A_CODE = 3
# Scripts that put no spaces between words, from Thai on.
_FIRST_UNSPACED = "\u0e00"


def _folded(text: str) -> str:
    """Without letter case or accents, which people type as they please."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


class Masker:
    def __init__(
        self, names: Iterable[str], ids: Iterable[str], recogniser: Recogniser | None = None
    ) -> None:
        self._recogniser = recogniser
        parts = {part for name in names for part in _WORD.findall(_folded(name))}
        self._name_parts = {part for part in parts if len(part) > 1}
        ids = {_folded(one).strip() for one in ids} - {""}
        self._ids = {one for one in ids if _TOKEN.fullmatch(one)}
        # These have no word boundaries to be found by.
        unspaced = {part for part in parts if part[0] >= _FIRST_UNSPACED}
        self._phrases = dict.fromkeys(ids - self._ids, "[id]") | {
            unicodedata.normalize("NFKC", part): "[name]" for part in unspaced
        }

    def mask_all(self, texts: Sequence[str]) -> list[str]:
        masked = [self._mask_patterns(text) for text in texts]
        if self._recogniser:
            masked = _mask_recognised(masked, self._recogniser)
        return [_WORD.sub(self._mask_declared_name, text) for text in masked]

    def _mask_patterns(self, text: str) -> str:
        text = _EMAIL.sub("[email]", unicodedata.normalize("NFKC", text))
        seen = [phrase for phrase in self._phrases if phrase in text.casefold()]
        for phrase in sorted(seen, key=len, reverse=True):
            text = re.sub(re.escape(phrase), self._phrases[phrase], text, flags=re.IGNORECASE)
        text = ADDRESS.sub("[address]", _PHONE.sub("[phone]", text))
        return _TOKEN.sub(lambda token: "[id]" if self._is_id(token[0]) else token[0], text)

    def _mask_declared_name(self, word: re.Match[str]) -> str:
        return "[name]" if self._is_name(word[0]) else word[0]

    def _is_id(self, token: str) -> bool:
        folded = _folded(token)
        digits = sum(character.isdigit() for character in token)
        is_code = digits >= _DIGITS_OF_A_CODE and any(character.isalpha() for character in token)
        is_known = not self._ids.isdisjoint(
            [folded, *re.split(r"[./:]", folded), *re.split(r"[-_./:]", folded)]
        )
        return is_known or is_code or digits >= _DIGITS_OF_AN_ID

    def _is_name(self, word: str) -> bool:
        # Also as a possessive without its apostrophe, and run together as in AnaSilva.
        pieces = [word, word.removesuffix("s"), *re.split(r"(?<=[a-z])(?=[A-Z])", word)]
        return any(_folded(piece) in self._name_parts for piece in pieces)


def _mask_recognised(texts: Sequence[str], recogniser: Recogniser) -> list[str]:
    words = {text: list(_MASK_OR_WORD.finditer(text)) for text in texts}
    labels = recogniser.label([[word[0] for word in found] for found in words.values()])
    masked = {
        text: _replace(text, found, kinds)
        for (text, found), kinds in zip(words.items(), labels, strict=True)
    }
    return [masked[text] for text in texts]


def _replace(text: str, words: Sequence[re.Match[str]], kinds: Sequence[str]) -> str:
    """A place of one word, such as a city, is no address unless a number or an address adjoins."""
    kind_at = {word.start(): kind for word, kind in zip(words, kinds, strict=True)}
    solid = [word for word in words if word[0][-1].isalnum() or word[0] == "[address]"]

    for before, word in pairwise(solid):  # the model often misses a rare surname
        is_next = text[before.end() : word.start()] == " "
        if kind_at[before.start()] == "name" and is_next and word[0][1:] and word[0].istitle():
            kind_at[word.start()] = "name"

    def is_in_address(index: int) -> bool:
        word = solid[index]
        return word[0] == "[address]" or word[0][0].isdigit() or kind_at[word.start()] == "place"

    for index, word in reversed(list(enumerate(solid))):
        kind = kind_at[word.start()]
        beside = [n for n in (index - 1, index + 1) if 0 <= n < len(solid)]
        if kind == "place":
            kind = "address" if any(map(is_in_address, beside)) else ""
        if kind and word[0] != "[address]":
            text = f"{text[: word.start()]}[{kind}]{text[word.end() :]}"
    return _ADDRESS_PARTS.sub("[address]", text)
