"""Takes out of a text whatever could say who wrote it, or who it is about."""

import re
import unicodedata
from collections.abc import Iterable

_EMAIL = re.compile(r"[^\s@<>()\[\],;]+\s?@\s?[\w-]+(?:\.[\w-]+)*")
_PHONE = re.compile(r"(?<![\w-])\+?\(?\d(?:[\s()./-]{0,3}\d){6,}(?![\w-])")
_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"\w+(?:[-./:]\w+)*")
_DIGITS_OF_AN_ID = 5
_DIGITS_OF_A_CODE = 3
# Scripts that put no spaces between words, from Thai on.
_FIRST_UNSPACED = "\u0e00"


def _folded(text: str) -> str:
    """Without letter case or accents, which people type as they please."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


class Masker:
    def __init__(self, names: Iterable[str], ids: Iterable[str]) -> None:
        parts = {part for name in names for part in _WORD.findall(_folded(name))}
        self._name_parts = {part for part in parts if len(part) > 1}
        ids = {_folded(one).strip() for one in ids} - {""}
        self._ids = {one for one in ids if _TOKEN.fullmatch(one)}
        # These have no word boundaries to be found by.
        unspaced = {part for part in parts if part[0] >= _FIRST_UNSPACED}
        self._phrases = dict.fromkeys(ids - self._ids, "[id]") | {
            unicodedata.normalize("NFKC", part): "[name]" for part in unspaced
        }

    def mask(self, text: str) -> str:
        text = _EMAIL.sub("[email]", unicodedata.normalize("NFKC", text))
        seen = [phrase for phrase in self._phrases if phrase in text.casefold()]
        for phrase in sorted(seen, key=len, reverse=True):
            text = re.sub(re.escape(phrase), self._phrases[phrase], text, flags=re.IGNORECASE)
        text = _PHONE.sub("[phone]", text)
        text = _TOKEN.sub(lambda token: "[id]" if self._is_id(token[0]) else token[0], text)
        return _WORD.sub(lambda word: "[name]" if self._is_name(word[0]) else word[0], text)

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
