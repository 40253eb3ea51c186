"""What others may hear of a message that carries the original game's tags."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from arena_mechanisms.stakeholders.deals import deal_block


def _tag(name: str) -> str:
    return rf"(?:<\s*+{name}\s*+>|\[\s*+{name}\s*+\])"


def _end_tag(name: str) -> str:
    return _tag(rf"/\s*+{name}")


# These tags are rules of the game, which replay applies, so they cannot grow with core.reasoning.
_THINKING = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad)"
_THOUGHT_BEGINS = rf"(?:{_tag(_THINKING)}|◁think▷|<\|begin_of_thought\|>)"
_THOUGHT_ENDS = rf"(?:{_end_tag(_THINKING)}|◁/think▷|<\|end_of_thought\|>)"
_FLAGS = re.IGNORECASE | re.DOTALL
# A lone "[plan]" is more likely a word or a link than a tag.
_PLAN_BEGINS = rf"<\s*plan\s*>|(?-i:\[PLAN\])|{_tag('plan')}(?=.*{_end_tag('plan')})"
_PRIVATE_TAG = re.compile(
    f"(?P<thought>{_THOUGHT_BEGINS})|(?P<end_thought>{_THOUGHT_ENDS})"
    f"|(?P<plan>{_PLAN_BEGINS})|(?P<end_plan>{_end_tag('plan')})",
    _FLAGS,
)
_ANSWER = re.compile(r"<\s*answer\s*>(.*?)(?:<\s*/\s*answer\s*>|\Z)", _FLAGS)
_UNOPENED_ANSWER = re.compile(r"(.*?)<\s*/\s*answer\s*>", _FLAGS)
_SHORTEST_TELLING_COPY = 40


class Remark(NamedTuple):
    """The part of a message that the other parties hear."""

    text: str
    leaks: bool
    """Whether the message held a private part or broke the tag format."""


def _without_private_parts(message: str) -> str:
    """Remove tagged reasoning and plans from a message.

    A part that is never closed runs to the end, and one that is never opened runs from the start.
    """
    kept: list[str] = []
    inside: list[str] = []
    at, is_muddled = 0, False
    for found in _PRIVATE_TAG.finditer(message):
        ends, _, kind = str(found.lastgroup).rpartition("_")
        if not inside:
            kept = [] if ends else [*kept, message[at : found.start()]]
        if not ends:
            inside.append(kind)
        elif kind in inside:
            while inside.pop() != kind:
                is_muddled = True
        at = found.end()
    text = "".join(kept if inside else [*kept, message[at:]])
    # A scratchpad may only have mentioned the plan's tag, so a marked answer is still heard.
    return "" if is_muddled and not _ANSWER.search(text) else text


def _answer_in(text: str) -> str:
    """Return the words inside <ANSWER>, or the whole text if it has no such tag.

    Words outside <ANSWER> may be untagged reasoning, but a deal there still counts.
    """
    answer = _ANSWER.search(text) or _UNOPENED_ANSWER.match(text)
    if answer is None:
        return text
    block = None if deal_block(answer[1]) else deal_block(text)
    return f"{answer[1]} {block[0]}" if block else answer[1]


def _pairs_up(message: str, name: str) -> bool:
    marks = re.findall(rf"<\s*(/?)\s*{name}\s*>", message, _FLAGS)
    return marks == ["", "/"] * (len(marks) // 2)


def public_remark(message: str, private_parts: Iterable[str]) -> Remark:
    text = _answer_in(_without_private_parts(message)).strip()
    leaks = (
        _PRIVATE_TAG.search(message) is not None
        or not (_pairs_up(message, "answer") and _pairs_up(message, "deal"))
        or any(len(part) >= _SHORTEST_TELLING_COPY and part in text for part in private_parts)
    )
    return Remark(text, leaks)
