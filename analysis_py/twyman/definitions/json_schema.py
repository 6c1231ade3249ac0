"""The JSON Schema that editors check twyman.yml against."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from twyman.definitions import shares
from twyman.definitions.document import Definitions

# Twyman keeps a scalar as it was typed, but an editor reads the variant `0` or `no` as YAML does.
_SCALAR = {"type": ["string", "number", "boolean"]}
_PERCENTAGE = {"type": "string", "pattern": r"^-?[0-9.]+ ?%$"}
_SHORTHANDS = {
    "Cap": {"type": ["string", "number"], "pattern": r"^[pP]?[0-9.]+$", "minimum": 1},
    "Limit": {"type": ["string", "number"], "pattern": r"^[-pP]?[0-9.]+$"},
    "Guardrail": _PERCENTAGE | {"type": ["string", "number"], "minimum": 0, "exclusiveMaximum": 1},
}


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | _SCALAR

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"], "pattern": "^[0-9]{4}-?[0-9]{2}-?[0-9]{2}"}

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        as_number = super().function_before_schema(schema)
        if schema["function"]["function"].__module__ != shares.__name__:
            return as_number
        return as_number | _PERCENTAGE | {"type": ["string", "number"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        in_full, model = super().model_schema(schema), schema["cls"]
        if not hasattr(model, "read_shorthand"):
            return in_full
        return {"anyOf": [_SHORTHANDS.get(model.__name__, _SCALAR), in_full]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def editor_schema() -> dict[str, Any]:
    schema = Definitions.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect} | schema
