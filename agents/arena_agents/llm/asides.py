"""Setting apart what a model writes for itself: its reasoning and its notes."""

import re

from arena.core.repair import THOUGHT_BEGINS, THOUGHT_ENDS, end_tag, tag

_FLAGS = re.IGNORECASE | re.DOTALL
_LEADING_REASONING = re.compile(rf"\A(?:\s*{THOUGHT_BEGINS}.*?(?:{THOUGHT_ENDS}|\Z))+", _FLAGS)
_REASONING = re.compile(rf"\A.*{THOUGHT_ENDS}|{THOUGHT_BEGINS}.*", _FLAGS)
_NOTES, _NOTES_END = tag("notes"), end_tag("notes")
_LEADING_NOTES = re.compile(rf"\A\s*{_NOTES}(.*?)(?:{_NOTES_END}|\Z)", _FLAGS)
_TRAILING_NOTES = re.compile(rf"{_NOTES}((?:(?!{_NOTES}).)*){_NOTES_END}\s*\Z", _FLAGS)
_ANY_NOTES = re.compile(rf"{_NOTES}(.*?)(?:{_NOTES_END}|\Z)", _FLAGS)


def without_reasoning(text: str, is_prose: bool) -> str:
    """In JSON a later tag may be part of a message, which only the referee's reader can tell."""
    return (_REASONING if is_prose else _LEADING_REASONING).sub("", text).strip()


def split_notes(text: str, is_prose: bool) -> tuple[str, str | None]:
    """The answer, and the notes if there are any. A tag inside a JSON action is left alone."""
    for pattern in (_ANY_NOTES,) if is_prose else (_LEADING_NOTES, _TRAILING_NOTES):
        if found := pattern.findall(text):
            return pattern.sub("", text).strip(), found[-1].strip()
    return text, None
