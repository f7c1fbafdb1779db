"""Reading a TOML file into a model, with errors that name the key and the cure."""

from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from crossjudge.rules.nesting import DEEPEST_SETTING, load_toml
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError, suggestion

Model = TypeVar("Model", bound=BaseModel)

_OUR_WORDS = {
    "tuple_type": "should be a list",
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "too_short": "should not be empty",
    "missing": "is missing",
}


def parse_toml(text: str, where: str) -> Json:
    try:
        return load_toml(text, DEEPEST_SETTING)
    except RecursionError:
        cause = f"{where} is nested over {DEEPEST_SETTING} deep."
        raise UsageError(cause, "That is the limit.") from None
    except ValueError as error:
        hint = " It holds a no-break space, which TOML does not take for a space."
        cure = "Correct it there." + hint * ("\N{NO-BREAK SPACE}" in text)
        raise UsageError(f"{where} is not valid TOML: {error}.", cure) from None


def validated(model: type[Model], data: Json, where: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as errors:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = _table_at(model, error["loc"][:-1]).model_fields
        raise UsageError(f"{where}: unknown key {key}.", suggestion(str(error["loc"][-1]), known))
    # The value is not repeated, since people paste keys in the wrong place.
    problem = _OUR_WORDS.get(error["type"]) or error["msg"].removeprefix("Input ")
    raise UsageError(f"{where}: {key} {problem}.", "Correct the value.")


def _table_at(model: type[BaseModel], location: tuple[int | str, ...]) -> type[BaseModel]:
    named = False
    for key in location:
        if isinstance(key, int) or named:
            named = False
            continue
        annotation = model.model_fields[key].annotation
        named = getattr(annotation, "__origin__", None) is dict
        model = _model_in(annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
