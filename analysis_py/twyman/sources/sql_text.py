"""Reads users' SQL with SQLGlot, which is slow to import. It never writes any."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from twyman.warehouse.dialect import Dialect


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


def _tokens(sql: str, *kinds: str) -> set[str]:
    from sqlglot import TokenError

    tokenizer = _tokenizer()()
    try:
        tokens = tokenizer.tokenize(sql)
    except TokenError:  # an open quote: the engine will say so, or it is a bare column's name
        tokens = tokenizer.tokens
    return {token.text for token in tokens if token.token_type.name in kinds}


def names_in(sql: str) -> set[str]:
    """Every word and quoted name outside literals and comments."""
    return _tokens(sql, "VAR", "IDENTIFIER")


def texts_in(sql: str) -> set[str]:
    return _tokens(sql, "STRING")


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


def can_change(tree: Any) -> bool:
    """Whether the same row could give another value tomorrow. What is not understood could."""
    unsteady = re.compile(
        "select|table|anonymous.*|current.*|local.*|utc.*|sys.*|today|rand.*|uuid"
    )
    return tree.key == "null" or any(unsteady.fullmatch(node.key) for node in tree.walk())


def negates(tree: Any) -> bool:
    """Whether it says what a row must not be, in a way that a null neither is nor is not."""
    return any(
        node.key == "neq"
        or (node.key == "not" and node.this.key != "is")
        or (node.key != "is" and node.args.get("negate"))
        or (node.key == "eq" and node.expression.sql() in ("FALSE", "0"))
        for node in tree.walk()
    )


def enclosed(sql: str, dialect: Dialect) -> str:
    """In brackets, with divisions that mean the same on every engine: 1 / 2 is 0.5, 1 / 0 null."""
    insertions = []
    for sign, start, end in _divisors(sql, dialect.name) if {"/", "%"} & set(sql) else []:
        before, after = (dialect.cast("{}", "number") if sign == "/" else "{}").split("{}")
        insertions += [(start, f"nullif({before}"), (end, f"{after}, 0)")]
    for position, text in sorted(insertions, reverse=True):
        sql = sql[:position] + text + sql[position:]
    return f"({sql}\n)"  # the line break ends any trailing comment


def _divisors(sql: str, engine: str) -> Iterator[tuple[str, int, int]]:
    """Each one's sign and place. Trees hold no places, so it is the longest text that is one."""
    import sqlglot

    divisions = parse(sql, engine).find_all(sqlglot.exp.Div, sqlglot.exp.IntDiv, sqlglot.exp.Mod)
    divisors = [node.expression for node in divisions if node.expression.key != "interval"]
    tokens = sqlglot.tokenize(sql, read=engine) if divisors else []
    for index, sign in enumerate(tokens):
        if sign.token_type.name in ("SLASH", "DIV", "MOD"):
            start = tokens[index + 1].start
            for last in reversed(tokens[index + 1 :]):
                tree = parse(f"1 {sign.text} {sql[start : last.end + 1]}", engine).unnest()
                if tree.key in ("div", "intdiv", "mod") and tree.this.is_number:
                    if tree.expression in divisors:
                        yield sign.text, start, last.end + 1
                    break
