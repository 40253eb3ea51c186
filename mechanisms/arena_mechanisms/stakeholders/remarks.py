"""What others may hear of a message that carries the original game's tags."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from arena.core.repair import THOUGHT_BEGINS, THOUGHT_ENDS, end_tag, tag
from arena_mechanisms.stakeholders.deals import deal_block

_FLAGS = re.IGNORECASE | re.DOTALL
_PRIVATE_TAG = re.compile(
    f"(?P<thought>{THOUGHT_BEGINS})|(?P<end_thought>{THOUGHT_ENDS})"
    f"|(?P<plan>{tag('plan')})|(?P<end_plan>{end_tag('plan')})",
    _FLAGS,
)
_ANSWER = re.compile(rf"{tag('answer')}(.*?)(?:{end_tag('answer')}|\Z)", _FLAGS)
_UNOPENED_ANSWER = re.compile(f"(.*?){end_tag('answer')}", _FLAGS)
_SHORTEST_TELLING_COPY = 40


class Remark(NamedTuple):
    text: str
    leaks: bool
    """Whether the message held a private part or broke the tag format."""


def _without_private_parts(message: str) -> str:
    """A part that is never closed runs to the end, and one never opened from the start."""
    kept: list[str] = []
    inside, depth, at = "", 0, 0
    for found in _PRIVATE_TAG.finditer(message):
        ends, _, kind = str(found.lastgroup).rpartition("_")
        if not depth:
            kept, inside = [] if ends else [*kept, message[at : found.start()]], kind
        if kind == inside:  # a scratchpad may well mention the plan's tag
            depth = max(depth - 1, 0) if ends else depth + 1
        at = found.end()
    return "".join(kept if depth else [*kept, message[at:]])


def _answer_in(text: str) -> str:
    """Words outside <ANSWER> may be untagged reasoning, but a deal there still counts."""
    answer = _ANSWER.search(text) or _UNOPENED_ANSWER.match(text)
    if answer is None:
        return text
    block = None if deal_block(answer[1]) else deal_block(text)
    return f"{answer[1]} {block[0]}" if block else answer[1]


def _pairs_up(message: str, name: str) -> bool:
    marks = re.findall(f"<(/?){name}>", message, _FLAGS)
    return marks == ["", "/"] * (len(marks) // 2)


def public_remark(message: str, private_parts: Iterable[str]) -> Remark:
    text = _answer_in(_without_private_parts(message)).strip()
    leaks = (
        _PRIVATE_TAG.search(message) is not None
        or not (_pairs_up(message, "answer") and _pairs_up(message, "deal"))
        or any(len(part) >= _SHORTEST_TELLING_COPY and part in text for part in private_parts)
    )
    return Remark(text, leaks)
