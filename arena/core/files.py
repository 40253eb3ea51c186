"""The contents of users' files, as exact data."""

import tomllib
from decimal import Decimal

from arena.core.data import JsonObject, exact
from arena.core.errors import InputError


def read_text(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8; save the file as UTF-8") from None


def read_toml(content: bytes) -> JsonObject:
    text = read_text(content)
    try:
        data = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
    document: JsonObject = exact(data)
    return document
