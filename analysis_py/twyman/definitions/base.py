from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """A part of the definitions. Unknown keys are errors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
