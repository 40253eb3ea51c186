"""Talk, shared by every game. Words bind nobody; only typed actions do."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import partial
from heapq import merge
from itertools import islice

from arena.core.data import Json, JsonObject, Model
from arena.core.errors import IllegalMove

MAX_CHARACTERS = 2000

_WORD = re.compile(r"\w+")


def message_schema(description: str) -> JsonObject:
    return {"type": "string", "maxLength": MAX_CHARACTERS, "description": description}


def read_message(text: str, max_words: int | None = None) -> str:
    """The message as others will hear it. Words past `max_words` are cut, not refused."""
    if len(text) > MAX_CHARACTERS:
        raise IllegalMove(f"a message holds at most {MAX_CHARACTERS} characters")
    if max_words is not None:
        words = list(islice(_WORD.finditer(text), max_words + 1))
        if len(words) > max_words:
            return text[: words[max_words - 1].end()]
    return text


class Say(Model):
    """An action that is only words."""

    message: str


class Talk:
    """Who has heard what. Each seat keeps only its latest messages, so views stay small."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._said = 0
        self._public: deque[tuple[int, JsonObject]] = deque(maxlen=window)
        self._private: defaultdict[int, deque[tuple[int, JsonObject]]] = defaultdict(
            partial(deque, maxlen=window)
        )

    def say(self, seat: int, text: str, to: Iterable[int] | None = None, **context: Json) -> None:
        """Say `text` to the seats in `to`, or to everyone. Silence leaves no trace."""
        if not text and "pledge" not in context:
            return
        self._said += 1
        message = {"seat": seat, "text": text, **context}
        if to is None:
            self._public.append((self._said, message))
            return
        listeners = sorted(set(to) - {seat})
        for listener in (seat, *listeners):
            self._private[listener].append((self._said, {**message, "to": listeners}))

    def say_aloud(self, seat: int, text: str, within_earshot: Iterable[int]) -> None:
        """Say `text` to whoever is near. Nobody, not even the speaker, learns who heard it."""
        if not text:
            return
        self._said += 1
        spoken = self._said, {"seat": seat, "text": text}
        for listener in {seat, *within_earshot}:
            self._private[listener].append(spoken)

    def heard_by(self, seat: int) -> list[JsonObject]:
        """The seat's latest messages, oldest first, with no sign of those it missed."""
        if seat not in self._private:
            return [message for _, message in self._public]
        heard = [message for _, message in merge(self._public, self._private[seat])]
        return heard[-self._window :]
