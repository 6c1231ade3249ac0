"""Changed copies of the plan's parts."""

from typing import Any, TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


def fields_of(model: BaseModel) -> dict[str, Any]:
    return {name: getattr(model, name) for name in type(model).model_fields}


def changed(model: Model, **changes: Any) -> Model:
    """Pydantic's own copy would also carry the cached properties."""
    return type(model).model_construct(**fields_of(model) | changes)
