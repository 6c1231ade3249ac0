"""What Twyman reads in users' SQL."""

import pytest

from twyman.sources.sql_text import names_in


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
