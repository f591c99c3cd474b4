"""Checks records against pydantic models, and words the failures for users."""

import reprlib
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from nestner.errors import NestnerError, suggestion

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: object, *, noun: str = "field") -> Model:
    """`values` as a `model`, or an error that names the first `noun` at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt name is both unknown and missing; "unknown" can suggest the spelling.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in fault["loc"])[1:]
    match fault["type"]:
        case "extra_forbidden":
            message = f"Unknown {noun} {path!r}. {suggestion(path, model.model_fields)}"
        case "missing":
            message = f"The {noun} {path!r} is missing. Add it."
        case "value_error":
            message = str(fault["ctx"]["error"])
        case kind:
            subject = f"The {noun} {path!r}" if path else "The record"
            rule = "Input should be an object" if kind == "model_type" else fault["msg"]
            message = f"{subject} is {reprlib.repr(fault['input'])}. {rule}."
    raise NestnerError(message)
