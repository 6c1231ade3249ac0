"""What Twyman reads in users' SQL."""

import pytest

from twyman.sources.sql_text import enclosed, names_in, negates, parse
from twyman.warehouse.dialect import DIALECTS


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("show = 'it''s price' -- cost", {"show"}),
        ('"Unit ""A"" price" * `my qty` /* tax */', {'Unit "A" price', "my qty"}),
        ("earlier.größe<later.date", {"earlier", "größe", "later", "date"}),
        ("props->>'plan' || tags[1]::text", {"props", "tags", "text"}),
        ("kind = 'open", {"kind"}),
    ],
)
def test_names(sql, names):
    assert names_in(sql) == names


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("account not in (select id from 'staff.csv')", True),
        ("not is_bot", True),
        ("agent not like '%bot%'", True),
        ("kind <> 'test' and true", True),
        ("is_bot = false", True),
        ("country = 'US' and amount > 0 and sku is not null", False),
    ],
)
def test_conditions_that_say_what_to_leave_out(sql, expected):
    assert negates(parse(sql, "duckdb")) == expected


def test_text_without_a_division_stays_as_written():
    sql = "url like '%/cart%' /* a/b */ -- c/d"
    assert enclosed(sql, DIALECTS["duckdb"]) == f"({sql}\n)"
