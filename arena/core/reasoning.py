"""Separates a model's reasoning from its answer, by the tags, tokens and headings that mark it."""

import re
from typing import Literal, NamedTuple

MarkerKind = Literal["begin", "end", "final", "framing", "heading", "answer"]

_THOUGHT = (
    r"(?:think(?:ing)?|thoughts?|reasoning|reflection|analysis|deliberation)"
    r"(?:[ _-]?(?:process|content|steps|trace))?"
)
_PRIVATE = r"(?:(?:internal|inner|private|hidden|secret)[ _-]?)"
_ALWAYS_PRIVATE = (
    rf"scratch[ _-]?(?:pad|work)|chain[ _-]of[ _-]thoughts?|notes?[ _-]to[ _-](?:my)?self"
    rf"|{_PRIVATE}(?:{_THOUGHT}|monologue|notes?|plan|strategy|scratch[ _-]?pad)"
)
_TAG_WORD = rf"{_ALWAYS_PRIVATE}|{_THOUGHT}|plan(?:ning)?|notes|private|internal"
_TAG_NAME = rf"(?:\w{{1,20}}:)?(?:{_TAG_WORD})(?::\w{{1,20}})?"
_ATTRIBUTES = r"(?:\s++\w++=[^<>]{0,200}+)?"
_ANSWER = r"(?:(?:final|public|my)[ _])?(?:answer|response|reply|message)"
_TO_MESSAGE = r"(?:[^<\n]{0,80}+(?:<\|constrain\|>[^<\n]{0,20}+)?<\|message\|>)?"

# Each of these marks is a model family's special token, or a framework's.
_TOKENS: dict[MarkerKind, tuple[str, ...]] = {
    "final": (
        rf"<\|channel\|?>\s?final{_TO_MESSAGE}",
        r"to=user<\|message\|>",
        r"<\|open\|>response<\|sep\|>",
        r"<\|(?:start_response|start_text|begin_of_solution|content_text)\|>",
        r"\[BEGIN FINAL RESPONSE\]",
        r"/\*FINAL_ANSWER\*/",
        r"(?-i:assistantfinal)",  # gpt-oss, from a server that drops its special tokens
    ),
    "begin": (
        r"<\|channel\|?>",
        r"(?:to=\w{1,20}|\Aanalysis)<\|message\|>",
        r"<\|open\|>think<\|sep\|>",
        r"<\|(?:begin_of_thought|start_thinking|inner_prefix|content_thinking)\|>",
        r"<\|plamo:begin_think:plamo\|>",
        r"◁think▷",
        r"/\*(?:PLANNING|REPLANNING|REASONING|ACTION)\*/",
        r"(?-i:\Aanalysis(?=[A-Z]))",
    ),
    "end": (
        r"<channel\|>",
        r"<\|close\|>think<\|sep\|>",
        r"<\|(?:end_of_thought|end_thinking|inner_suffix)\|>",
        r"<\|plamo:end_think:plamo\|>",
        r"◁/think▷",
    ),
    "framing": (
        r"<\|start\|>assistant ?",
        r"<\|close\|>\w{1,20}<\|sep\|>",
        r"<\|\w{1,30}\|>",
        r"\[END FINAL RESPONSE\]",
    ),
}
_ENDS_A_CHANNEL = ("<|end|>", "<|eom|>", "<|end_message|>")

_LINE_START = r"(?:\A|(?<=[\n>\]]))[ \t>]{0,8}+(?:[-*] )?(?:#{1,6} ?)?[*_(]{0,3}+"
_SENTENCE_START = r"(?:(?<=[.!?] )[*(\[]{0,3}+|[*(\[]{1,3}+)"
_MID_LINE = r"\*{0,3}+(?<!\w)"
_COLON = r"(?: ?\([^()\n]{1,60}\))?[*_]{0,3}+ ?[:\uff1a][*_]{0,3}+"
_COLON_OR_LINE_END = rf"(?:{_COLON}|[*_]{{0,3}}+[ \t\r]{{0,8}}+(?=\n))"
_PATTERNS: dict[str, str] = {
    **{str(kind): "|".join(tokens) for kind, tokens in _TOKENS.items()},
    "tag": rf"<\s*+/?\s*+{_TAG_NAME}{_ATTRIBUTES}\s*+>|\[\s*+/?\s*+{_TAG_NAME}\s*+\](?!\()",
    "private_heading": (
        rf"{_LINE_START}(?:my )?(?:{_ALWAYS_PRIVATE}){_COLON_OR_LINE_END}"
        rf"|{_SENTENCE_START}(?:{_ALWAYS_PRIVATE}){_COLON}"
        rf"|{_MID_LINE}(?=(?-i:[A-Z]{{4}}))(?:{_ALWAYS_PRIVATE}|think(?:ing)?|thoughts?|reasoning)"
        rf"{_COLON}"
        rf"|[(\[]\*?(?:think(?:ing)?|thoughts?){_COLON}|```(?:{_ALWAYS_PRIVATE}|{_THOUGHT})(?=\s)"
        rf"|{_LINE_START}scratch[ _-]?pad -"
        r"|here(?: is|'s| are) my (?:thought process|reasoning steps):"
    ),
    "likely_heading": (
        rf"{_LINE_START}(?:think(?:ing)?|thoughts?|reasoning)(?: process)?{_COLON_OR_LINE_END}"
    ),
    "possible_heading": (
        rf"{_LINE_START}(?:my )?(?:{_THOUGHT}|plan|strategy|private|internal){_COLON_OR_LINE_END}"
        rf"|{_MID_LINE}(?-i:PLAN){_COLON}"
    ),
    "answer": (
        rf"{_LINE_START}(?:{_ANSWER}|say|public)(?: to [\w ]{{1,30}}+)?{_COLON_OR_LINE_END}"
        rf"|{_MID_LINE}(?-i:(?:FINAL |PUBLIC )?(?:ANSWER|RESPONSE|REPLY|MESSAGE)){_COLON}"
        r"|here(?: is|'s) my response:"
    ),
}
_ANY_MARK = re.compile(
    r"(?!(?<=[a-z])(?!assistantfinal)[a-z])(?:"  # no other mark begins inside a word
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items())
    + ")",
    re.IGNORECASE,
)
# Reasoning cannot be marked without one of these, so most text is spared the long pattern above.
_MAY_HAVE_A_MARK = re.compile(
    r"(?:think|thought|reasoning|reflection|analysis|deliberation|scratch|note|plan|strategy"
    r"|monologue|private|internal)[a-z0-9 _-]{0,30}+[*\s]{0,9}[:>\]\n(=\uff1a▷]"
    r"|<\||\|>|/\*|scratch.?pad -|```|final response\]|assistantfinal|\Aanalysis"
)
# Every mark above holds one of these, wherever in a text it stands.
_PIECE_OF_A_MARK = re.compile(r"[:>\]\n(=\uff1a▷|*`]|pad -|assistantfinal|analysis")
_ANSWER_TAGS = re.compile(r"<\s*+(answer|response)\s*+>(.*?)(?:<\s*+/\s*+\1\s*+>|\Z)", re.I | re.S)


class Marker(NamedTuple):
    """One tag, token or heading in a text."""

    kind: MarkerKind
    name: str
    """Markers that pair up share a name. For a heading: "private", "likely" or "possible"."""
    start: int
    end: int


def _as_mark(found: re.Match[str]) -> Marker:
    group, written = str(found.lastgroup), found[0]
    if group == "tag":
        kind: MarkerKind = "end" if "/" in written.partition("=")[0] else "begin"
        words = re.sub(r"\s\w+=.*", "", written.lower(), flags=re.DOTALL)
        return Marker(kind, re.sub(r"[\W_]|ing|s\b", "", words), *found.span())
    if group.endswith("_heading"):
        return Marker("heading", group.removesuffix("_heading"), *found.span())
    if group == "answer":
        return Marker("answer", "", *found.span())
    name = "channel" if written in _ENDS_A_CHANNEL else "token"
    return Marker(next(kind for kind in _TOKENS if kind == group), name, *found.span())


class Markers:
    """The markers of one text, for a reader that goes through it from the start."""

    def __init__(self, text: str) -> None:
        self._text = text
        found = _ANY_MARK.finditer(text) if _MAY_HAVE_A_MARK.search(text.lower()) else ()
        marks = [_as_mark(each) for each in found]
        last_end = {mark.name: mark.start for mark in marks if mark.kind == "end"}
        self._marks = [
            mark for mark in marks if mark.start < last_end.get(mark.name, -1) or self._counts(mark)
        ]
        self._next = 0

    def _counts(self, mark: Marker) -> bool:
        """Whether an unpaired marker counts. "[plan]" inside a sentence is only a word."""
        written = self._text[mark.start : mark.end]
        if mark.kind != "begin" or not written.startswith("[") or written.isupper():
            return True
        starts_a_line = mark.start == 0 or self._text[mark.start - 1] == "\n"
        is_private = re.search(_ALWAYS_PRIVATE, written, re.IGNORECASE) is not None
        return is_private or (starts_a_line and mark.name not in ("plan", "note"))

    def first_from(self, position: int) -> Marker | None:
        """The first mark at or after a position. Positions may only go up."""
        while self._next < len(self._marks) and self._marks[self._next].start < position:
            self._next += 1
        return self._marks[self._next] if self._next < len(self._marks) else None

    def end_of(self, begin: Marker) -> Marker | None:
        """The mark that ends the reasoning which `begin` opens, if one does."""
        depth, previous = 1, begin
        while mark := self.first_from(previous.end):
            if mark.kind == "final":
                return mark
            if begin.name == "token":
                if mark.name == "channel" or (mark.kind, mark.name) == ("end", "token"):
                    return mark
            elif mark.name == begin.name:
                is_doubled = not self._text[previous.end : mark.start].strip()
                depth += -1 if mark.kind == "end" else not (is_doubled and previous.kind == "begin")
                if depth == 0:
                    return mark
            previous = mark
        return None


class Answer(NamedTuple):
    """A text with its reasoning removed."""

    answer: str
    is_clear: bool = True
    """False if some reasoning has no clear end. Then `answer` is only what came before it."""


def is_surely_plain(text: str) -> bool:
    """A quick test that no part of a text marks reasoning. Most actions pass it."""
    return not _PIECE_OF_A_MARK.search(text.lower())


def split_reasoning(text: str, doubtful_headings: bool = True) -> Answer:
    """Take the reasoning out of prose. Text that has none is returned unchanged.

    Without `doubtful_headings`, a heading such as "Reasoning:" is only words unless an answer's
    heading follows it.
    """
    if not _MAY_HAVE_A_MARK.search(text.lower()):
        return Answer(text)
    untagged = _without_tagged_parts(text)
    headless = _without_headed_parts(untagged.answer, doubtful_headings)
    return Answer(headless.answer, untagged.is_clear and headless.is_clear)


def _without_tagged_parts(text: str) -> Answer:
    marks = Markers(text)
    kept: list[str] = []
    at, start, has_reasoning = 0, 0, False
    while mark := marks.first_from(at):
        at = mark.end
        if mark.kind in ("heading", "answer") or (mark.kind == "framing" and not has_reasoning):
            continue
        kept.append(text[start : mark.start])
        end = marks.end_of(mark) if mark.kind == "begin" else mark
        if end is None:
            return Answer(_joined(kept), is_clear=False)
        if end.kind == "final" or mark.kind == "end":  # some servers leave out the opening mark
            kept.clear()
        at = start = end.end
        has_reasoning = True
    return Answer(_joined([*kept, text[start:]]) if has_reasoning else text)


def _without_headed_parts(text: str, doubtful_headings: bool) -> Answer:
    """Remove reasoning under a heading, up to an answer's heading such as "MESSAGE:"."""
    marks = Markers(text)
    kept: list[str] = []
    at, start = 0, 0
    headings: list[Marker] = []  # those that stand over the text at `at`
    while mark := marks.first_from(at):
        at = mark.end
        if mark.kind == "heading":
            headings.append(mark)
        elif mark.kind == "answer" and headings:
            kept.append(text[start : headings[0].start])
            start, headings = mark.end, []
        elif mark.kind == "answer" and kept:  # the one before may have been part of the reasoning
            return Answer(_joined(kept), is_clear=False)
    counted = ("private", "likely") if doubtful_headings else ("private",)
    last = next((each for each in headings if kept or each.name in counted), None)
    if last is None:
        return Answer(_joined([*kept, text[start:]]) if kept else text)
    before = _joined([*kept, text[start : last.start]])
    # A last line of its own, after the talk, plainly ends where the text does.
    is_last_line = text[last.start - 1] == "\n" and "\n" not in text[last.end :].strip()
    return Answer(before, bool(before and is_last_line and (kept or last.name == "private")))


def _joined(pieces: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, pieces)))


def after_opening_reasoning(text: str) -> str:
    """Return what follows a text's opening reasoning, or "" if that never ends."""
    marks, at = Markers(text), 0
    while (mark := marks.first_from(at)) and not text[at : mark.start].strip():
        if mark.kind in ("heading", "answer") or mark.name == "note":
            break
        end = marks.end_of(mark) if mark.kind == "begin" else mark
        at = end.end if end else len(text)
    return text[at:].strip()


def within_answer_tags(text: str) -> str:
    """What a model that reasons has put in <answer> or <response>, or else the whole text."""
    inside = [found[2].strip() for found in _ANSWER_TAGS.finditer(text)]
    return " ".join(inside) if inside else text
