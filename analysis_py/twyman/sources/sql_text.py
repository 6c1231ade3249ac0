"""Reads users' SQL with SQLGlot, which is slow to import. The engine gets the user's own text."""

from functools import cache
from typing import Any


@cache
def _tokenizer() -> Any:
    from sqlglot.tokens import Tokenizer

    class AnyEngine(Tokenizer):
        IDENTIFIERS = ['"', "`"]
        # A column may be called `show` or `fetch`, so no word is special.
        KEYWORDS = {
            text: kind for text, kind in Tokenizer.KEYWORDS.items() if not text[0].isalpha()
        }

    return AnyEngine


def names_in(sql: str) -> set[str]:
    """Every word and quoted name outside literals and comments."""
    from sqlglot import TokenError, TokenType

    tokenizer = _tokenizer()()
    try:
        tokens = tokenizer.tokenize(sql)
    except TokenError:  # an open quote: the engine will say so, or it is a bare column's name
        tokens = tokenizer.tokens
    return {t.text for t in tokens if t.token_type in (TokenType.VAR, TokenType.IDENTIFIER)}


def parse(sql: str, engine: str) -> Any:
    """The syntax tree, or an empty one for SQL that only the engine can judge."""
    import sqlglot

    try:
        return sqlglot.parse_one(f"({sql}\n)", read=engine)
    except sqlglot.errors.SqlglotError:
        return sqlglot.exp.Null()


def joins_text(tree: Any) -> bool:
    return any(node.key in ("concat", "concatws", "dpipe") for node in tree.walk())


def compares_sizes(tree: Any) -> bool:
    """Whether it orders values, or matches them with a number."""
    return any(
        node.key in ("gt", "gte", "lt", "lte", "between", "greatest", "least")
        or (node.key in ("eq", "neq", "in") and any(x.is_number for x in node.iter_expressions()))
        for node in tree.walk()
    )
