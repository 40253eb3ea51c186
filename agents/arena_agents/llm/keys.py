"""Finding an API key, and keeping keys out of all that is recorded."""

import os

from arena import InputError
from arena.core.calls.redaction import Redactor

_SECRET_NAMES = ("_KEY", "_TOKEN", "_SECRET")


def named_key(variable: str | None) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"llm: set {variable}, which key_env names, to the API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"llm: {variable} holds characters that no API key has")
    return key


def key_redactor(key: str | None) -> Redactor:
    """Return a redactor of this key and of any other in the environment.

    A server may echo a key, and each provider's library reads a variable of its own.
    """
    held = [value.strip() for name, value in os.environ.items() if name.endswith(_SECRET_NAMES)]
    return Redactor(key, "[key]", held)
