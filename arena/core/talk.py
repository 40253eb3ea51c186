"""Messages between seats, for any game. Words bind nobody; only typed actions do."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import islice

from arena.core.data import Json, JsonObject, Model
from arena.core.errors import IllegalMove, MalformedReply
from arena.core.private_notes import PRIVATE
from arena.core.reasoning import is_surely_plain, split_reasoning, within_answer_tags

MAX_CHARACTERS = 2000

COUNTS_REASONING = "x-counts-reasoning"
"""Marks a message whose game counts stray reasoning, which is replaced by an empty tag."""

_WORD = re.compile(r"\w+")
_MOST_IN_AN_ACTION = 64 * 1024  # the referee takes no more, so more is not worth searching
_EMPTY_REASONING = "<think></think>"
_NO_CLEAR_END = (
    "a message holds reasoning with no clear end, so it was not sent; others hear all of a "
    "message, so leave your reasoning out of it, with any tag or heading that marks reasoning"
)
_NOT_REPAIRED = "a message holds reasoning, so it was not sent; send only what others may hear"


def message_schema(description: str) -> JsonObject:
    """Build the JSON Schema of a message, which is text of at most 2,000 characters.

    Args:
        description: What agents are told about the message, such as who hears it.

    Returns:
        The schema, for use as a member in `action_schema`.
    """
    return {"type": "string", "maxLength": MAX_CHARACTERS, "description": description}


def read_message(text: str, max_words: int | None = None) -> str:
    """Check a message, and cut it to a number of words.

    Args:
        text: The message as it was sent.
        max_words: The most words that others hear, or None for no limit.

    Returns:
        The message as others will hear it.

    Raises:
        IllegalMove: The message has more than 2,000 characters.
    """
    if len(text) > MAX_CHARACTERS:
        raise IllegalMove(f"a message holds at most {MAX_CHARACTERS} characters")
    if max_words is not None:
        words = list(islice(_WORD.finditer(text), max_words + 1))
        if len(words) > max_words:
            return text[: words[max_words - 1].end()]
    return text


def texts_in(value: Json) -> list[str]:
    """Every string in a JSON value, other than the keys."""
    found = [value]
    for each in found:  # it grows as it is read, which is much quicker than recursion
        if type(each) is dict:
            found += each.values()
        elif type(each) is list:
            found += each
    return [each for each in found if isinstance(each, str)]


def _members_of(schema: Json, name: str = "") -> Iterator[tuple[str, JsonObject]]:
    """Every part of a schema, with the name of the member that it describes."""
    if isinstance(schema, dict):
        yield name, schema
        for key, member in schema.get("properties", {}).items():
            yield from _members_of(member, key.casefold())
        for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")):
            yield from _members_of(branch, name)


def without_reasoning(
    action: Json, schema_of: Callable[[], JsonObject], may_repair: bool = True
) -> tuple[Json, list[str]]:
    """Remove reasoning from an action's messages. Return the action and the repairs made.

    Talk is any text but a private note or a name that the schema offers, so this needs to know
    no game. The schema is asked for only if some text holds reasoning.
    """
    texts = texts_in(action)
    together = "".join(texts)
    if len(together) > _MOST_IN_AN_ACTION:
        raise MalformedReply(f"an action holds at most {_MOST_IN_AN_ACTION} bytes")
    if is_surely_plain(together) or all(split_reasoning(text) == (text, True) for text in texts):
        return action, []
    members = list(_members_of(schema_of()))
    private = {name for name, member in members if member.get(PRIVATE)}
    counting = {name for name, member in members if member.get(COUNTS_REASONING)}
    offered = {*texts_in([[each.get("const"), each.get("enum")] for _, each in members])}

    def heard(value: Json, name: str) -> Json:
        if name in private:
            return value
        if isinstance(value, dict):
            return {key: heard(item, key.casefold()) for key, item in value.items()}
        if isinstance(value, list):
            return [heard(item, name) for item in value]
        if not isinstance(value, str) or value in offered:
            return value
        answer, is_clear = split_reasoning(value)
        if not is_clear:
            raise MalformedReply(_NO_CLEAR_END)
        if answer == value:
            return value
        if name in counting:
            return _EMPTY_REASONING + answer
        if not may_repair:
            raise MalformedReply(_NOT_REPAIRED)
        return within_answer_tags(answer)

    repaired = heard(action, "")
    return repaired, [] if repaired == action else ["reasoning"]


class Say(Model):
    """An action that holds only a message."""

    message: str


class Talk:
    """The messages that each seat has heard, to keep in a game's state.

    Args:
        window: How many of its latest messages each seat keeps, so that views stay small.
    """

    def __init__(self, window: int) -> None:
        self._window = window
        self._said = 0
        self._public: deque[tuple[int, JsonObject]] = deque(maxlen=window)
        self._private: defaultdict[int, deque[tuple[int, JsonObject]]] = defaultdict(
            partial(deque, maxlen=window)
        )

    def say(self, seat: int, text: str, to: Iterable[int] | None = None, **context: Json) -> None:
        """Record a message. An empty one is not recorded, unless it carries a pledge.

        Args:
            seat: The speaker.
            text: The message.
            to: The seats that hear it, or None for every seat.
            **context: Further members that listeners see in the message, such as its round.
        """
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
        """Record a message that nearby seats hear. Nobody is told who heard it.

        Args:
            seat: The speaker.
            text: The message.
            within_earshot: The seats that hear it.
        """
        if not text:
            return
        self._said += 1
        spoken = self._said, {"seat": seat, "text": text}
        for listener in {seat, *within_earshot}:
            self._private[listener].append(spoken)

    def heard_by(self, seat: int) -> list[JsonObject]:
        """Return a seat's latest messages, oldest first, with no sign of those it missed."""
        if seat not in self._private:
            return [message for _, message in self._public]
        heard = [message for _, message in merge(self._public, self._private[seat])]
        return heard[-self._window :]
