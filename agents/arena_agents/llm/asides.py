"""Setting apart what a model writes for itself: its reasoning and its notes."""

import re

from arena.core.reasoning import split_reasoning

_FLAGS = re.IGNORECASE | re.DOTALL
_NOTES, _NOTES_END = r"[<\[]\s*+notes\s*+[>\]]", r"[<\[]\s*+/\s*+notes\s*+[>\]]"
_LEADING_NOTES = re.compile(rf"\A\s*{_NOTES}(.*?)(?:{_NOTES_END}|\Z)", _FLAGS)
_TRAILING_NOTES = re.compile(rf"{_NOTES}((?:(?!{_NOTES}).)*){_NOTES_END}\s*\Z", _FLAGS)
_ANY_NOTES = re.compile(rf"{_NOTES}(.*?)(?:{_NOTES_END}|\Z)", _FLAGS)


def spoken_part(prose: str) -> str:
    """A seat's words without its reasoning. Reasoning that has no clear end runs to the end."""
    return split_reasoning(prose, doubtful_headings=False).answer.strip()


def split_notes(text: str, is_prose: bool) -> tuple[str, str | None]:
    """The answer, and the notes if there are any. A tag inside a JSON action is left alone."""
    for pattern in (_ANY_NOTES,) if is_prose else (_LEADING_NOTES, _TRAILING_NOTES):
        if found := pattern.findall(text):
            return pattern.sub("", text).strip(), found[-1].strip()
    return text, None
