"""Parses the options in an agent's name, as in `shader:factor=0.8`."""

import json
from collections.abc import Sequence
from inspect import Parameter
from typing import Any

from pydantic import TypeAdapter, ValidationError

from arena.core.errors import InputError, explain, unknown

_WORDS = {"True": True, "False": False, "None": None}


def read_options(agent: str, written: str, parameters: Sequence[Parameter]) -> dict[str, Any]:
    """Parse `option=value,option=value` into keyword arguments for these parameters."""
    by_keyword = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    accepted = {each.name: each for each in parameters if each.kind in by_keyword}
    any_other = next((each for each in parameters if each.kind is Parameter.VAR_KEYWORD), None)
    options = {}
    for pair in written.split(","):
        option, _, value = pair.partition("=")
        parameter = accepted.get(option := option.strip(), any_other)
        if parameter is None:
            raise InputError(unknown(f"option of {agent}", option, accepted))
        if option in options:
            raise InputError(f"{agent}: {option} is given twice")
        try:
            options[option] = _read_value(value.strip(), parameter)
        except ValidationError as error:
            raise InputError(f"{agent}: {option}: {explain(error)}") from None
    return options


def _read_value(value: str, parameter: Parameter) -> Any:
    """Convert a value by the parameter's annotation, or its default's type, or else as JSON."""
    annotation, default = parameter.annotation, parameter.default
    if isinstance(annotation, str):  # under `from __future__ import annotations`
        simple = {"str": str, "bool": bool, "int": int, "float": float}
        annotation = simple.get(annotation, Parameter.empty)
    if annotation is Parameter.empty and type(default) in (str, bool, float):
        annotation = type(default)
    if annotation is not Parameter.empty:
        return TypeAdapter(annotation).validate_python(value)
    try:
        return json.loads(value)
    except ValueError:
        if type(default) is int:
            return TypeAdapter(float).validate_python(value)
        return _WORDS.get(value, value)
