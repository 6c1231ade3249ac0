"""Finds postal addresses by their shape."""

import re

_WORD = r"(?:[^\W\d_][\w'’-]*|\d+(?:st|nd|rd|th))"
_NUMBER = r"\d{1,5}(?:[-/]\d{1,4})?[a-z]?"
_CAPITALISED = r"(?-i:[A-ZÀ-Þ])[\w'’-]*"
_STREETS = "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|terrace|crescent|parkway|highway"
# Also everyday words, as in "a 10 minute drive", so the street's name needs a capital.
_AMBIGUOUS_STREETS = (
    "drive|dr|court|ct|way|place|pl|close|square|gardens|grove|hill|row|circle|trail|mews|park"
)
_LEADING_STREETS = "rue|avenue|boulevard|chemin|calle|avenida|plaza|paseo|rua|viale|piazza|ulica"
_JOINED_STREETS = r"straße|strasse|str\.|gasse|weg|platz|allee|straat|laan|gracht|gatan|vej|veien"
_UNIT = r"(?:(?:flat|apartment|apt|suite|ste|unit|floor)\.? ?#?|#)\d{1,4}[a-z]?"
_BRITISH_CODE = r"[a-z]{1,2}\d[a-z\d]? ?\d(?!st|nd|rd|th|am|pm|gb|tb)[a-z]{2}"
_CANADIAN_CODE = r"[a-z]\d[a-z] ?\d[a-z]\d"
_STREET = "|".join(
    [
        rf"{_NUMBER},? (?:{_WORD}\.? ){{1,3}}(?:{_STREETS})",
        rf"{_NUMBER},? (?:{_CAPITALISED}\.? ){{1,3}}(?:{_AMBIGUOUS_STREETS})",
        rf"{_NUMBER},? (?:{_LEADING_STREETS})(?: (?:de|du|des|la|le))*(?: {_WORD})"
        rf"(?: {_CAPITALISED})*",
        rf"(?:{_LEADING_STREETS}|(?-i:Via))(?: {_WORD}){{1,3}},? {_NUMBER}",
        rf"(?:{_CAPITALISED} (?={_JOINED_STREETS}))?[\w-]{{0,40}}(?:{_JOINED_STREETS}) {_NUMBER}",
        r"p\.? ?o\.? box \d+",
    ]
)
_TOWN = rf"{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}"
_REST = "|".join(
    [
        rf",? {_UNIT}",
        r" (?-i:[NS][EW])",
        rf",?(?: {_WORD},?){{0,3}} (?:{_BRITISH_CODE}|{_CANADIAN_CODE}|\d{{5}}(?:-\d{{4}})?)",
        rf", \d{{4}} {_TOWN}",
        rf"(?:(?<=\d{{5}})|,) {_TOWN}",
    ]
)
ADDRESS = re.compile(
    rf"\b(?:(?:{_UNIT},? )?(?:{_STREET})\b(?:(?:{_REST})\b)*|{_BRITISH_CODE}\b|{_CANADIAN_CODE}\b)",
    re.IGNORECASE,
)
