"""Where a source's rows are, and how to read them."""

import codecs
import re
from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from twyman.definitions.base import Strict
from twyman.errors import did_you_mean

Text = Annotated[str, Field(min_length=1)]


class Expression(Strict):
    """A column computed from the source's own columns."""

    sql: Text = Field(description="A SQL expression over the source's own column names.")


class Source(Strict):
    """Files, a dbt model or a table, with the mapping from its columns to Twyman's."""

    path: Text | Annotated[list[Text], Field(min_length=1)] | None = Field(
        None,
        description="Files, folders or globs of CSV, TSV, JSON Lines or Parquet, relative to "
        "the definitions or at s3:// or gs://. DuckDB only.",
    )
    model: Text | None = Field(None, description="The name of a dbt model.")
    table: Text | None = Field(None, description="The SQL name of a table or view.")
    from_event: Text | None = Field(
        None,
        description="Keep only rows with this event name. With no path, model or table, they "
        "come from the events source.",
    )
    preset: Literal["amplitude", "ga4", "mixpanel", "optimizely", "segment", "snowplow"] | None = (
        Field(None, description="The vendor whose export this is. `columns` overrides it.")
    )
    columns: dict[Text, Text | Expression | None] = Field(
        default_factory=dict,
        description="Our name: the source's column, a dotted path into one, {sql: ...}, or null "
        "to leave it out. A name that Twyman does not know becomes an attribute.",
    )
    types: dict[Text, Literal["text", "number", "boolean", "time"]] = Field(
        default_factory=dict,
        description="The types of attributes, where their values would mislead.",
    )
    where: Text | None = Field(
        None, description="A SQL condition over the source's own columns: the rows to keep."
    )
    timezone: Text = Field(
        "UTC", description="The zone of times that name none, such as Europe/Berlin."
    )
    date_format: Text | list[Text] | None = Field(
        None,
        description="The strptime format of times that are not ISO 8601, such as "
        "'%d/%m/%Y %H:%M'. DuckDB only.",
    )
    epoch_unit: (
        Literal["seconds", "milliseconds", "microseconds", "nanoseconds", "spreadsheet_days"] | None
    ) = Field(None, description="The unit of times given as numbers. Default: from their size.")
    decimal_mark: Literal[".", ","] | None = Field(
        None, description="The decimal mark of numbers given as text. Default: from the values."
    )
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = Field(
        None, description="The character between fields. Default: comma, semicolon, tab or bar."
    )
    skip_rows: Annotated[int, Field(ge=0)] | None = Field(
        None, description="The number of lines above the header. Default: found from the names."
    )
    encoding: Text = Field(
        "utf-8",
        description="The encoding of CSV and TSV files without a byte-order mark: any of "
        "Python's, such as cp1252.",
    )

    @field_validator("path")
    @classmethod
    def _names_no_secret(cls, path: str | list[str] | None) -> str | list[str] | None:
        for url in [path] if isinstance(path, str) else path or []:
            if re.search(r"://([^/]*[@:]|.*\?.*=)", url):
                raise ValueError("keep credentials and options in the environment, not in a path")
            if "://" in url and not url.startswith(("s3://", "gs://")):
                raise ValueError("a path is on this machine, or starts with s3:// or gs://")
        return path

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, given: str) -> str:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise ValueError(f"unknown encoding '{given}'. Excel's on Windows is cp1252") from None
        name = codecs.lookup(given).name
        # What is called Latin-1 is nearly always Windows' extension of it, which adds € and ’.
        return {"iso8859-1": "cp1252", "utf-8-sig": "utf-8"}.get(name, name)

    @field_validator("timezone")
    @classmethod
    def _is_a_known_zone(cls, zone: str) -> str:
        if zone != "UTC" and zone not in (known := available_timezones()):
            raise ValueError(f"unknown time zone '{zone}'. {did_you_mean(zone, sorted(known))}")
        return zone

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        locations = sum(place is not None for place in (self.path, self.model, self.table))
        if locations > 1 or (locations == 0 and self.from_event is None):
            raise ValueError("give exactly one of path, model and table")
        return self
