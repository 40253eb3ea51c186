"""Removes an API key from recorded text, in case the other side echoes it."""

import re
from collections.abc import Iterable

from arena.core.data import Json

_SHORTEST_SECRET = 8
_SHOWN_OF_A_KEY = 6
_WORD = re.compile(r"[\w*.-]+")


class Redactor:
    """Replaces a key and other secrets with a mark, in text, JSON data and error messages."""

    def __init__(self, key: str | None, mark: str, others: Iterable[str] = ()) -> None:
        self._key, self._mark = key, mark
        # Anything shorter, or all digits, could be part of an honest move.
        secrets = [
            s for s in (key or "", *others) if len(s) >= _SHORTEST_SECRET and not s.isdigit()
        ]
        self._secrets = sorted(secrets, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, self._mark)
        return text

    def data(self, data: Json) -> Json:
        if not self._secrets:
            return data
        if isinstance(data, dict):
            return {self.text(key): self.data(each) for key, each in data.items()}
        if isinstance(data, list):
            return [self.data(each) for each in data]
        return self.text(data) if isinstance(data, str) else data

    def error(self, text: str) -> str:
        """Redact an error's text. It holds no move, so short and partial keys are removed too."""
        text = self.text(text)
        starts = tuple(secret[:_SHOWN_OF_A_KEY] for secret in self._secrets)

        def hidden(word: re.Match[str]) -> str:
            return self._mark if word[0].startswith(starts) or "***" in word[0] else word[0]

        return _WORD.sub(hidden, text.replace(self._key, self._mark) if self._key else text)
