"""Finding an API key, and keeping keys out of all that is recorded."""

import os

from arena.core.errors import InputError

_SECRET_NAMES = ("_KEY", "_TOKEN", "_SECRET")
_SHORTEST_SECRET = 8


def named_key(variable: str | None) -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"llm: set {variable}, which key_env names, to the API key")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"llm: {variable} holds characters that no API key has")
    return key


class Redactor:
    """A server may echo a key, and each provider's library reads a variable of its own."""

    def __init__(self, key: str | None) -> None:
        held = [value.strip() for name, value in os.environ.items() if name.endswith(_SECRET_NAMES)]
        self._key = key
        # Anything shorter, or all digits, could be part of an honest move.
        secrets = [s for s in (key or "", *held) if len(s) >= _SHORTEST_SECRET and not s.isdigit()]
        self._secrets = sorted(secrets, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def error(self, text: str) -> str:
        text = self.text(text)
        return text.replace(self._key, "[key]") if self._key else text
