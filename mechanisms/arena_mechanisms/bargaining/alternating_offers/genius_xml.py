"""Parses Genius XML files, which are often not well-formed, into elements and exact numbers."""

import re
from collections.abc import Iterator
from fractions import Fraction

from lxml import etree

from arena import InputError
from arena.core.errors import quoted
from arena.core.files import decode_text
from arena_mechanisms.bargaining.alternating_offers.imported import LARGEST, simplified

Element = etree._Element

_NUMBER = re.compile(r"[+-]?([0-9]{1,18}(\.[0-9]{0,60})?|\.[0-9]{1,60})([eE][+-]?[0-9]{1,3})?")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,80}?encoding\s*=\s*["'](?!(?i:utf))([\w-]{1,40})["']""")
_ENTITY = re.compile("<!ENTITY", re.IGNORECASE)
_UNCLOSED_COMMENT = re.compile(r"<!--(?:(?!-->|<!--).)*+(?!-->)", re.DOTALL)
_SWALLOWS_A_TAG = re.compile(
    r"""</?[a-z](?:=\s*+"[^"<]*+"?|=\s*+'[^'<]*+'?|[^<>])*+"""
    r"</?(?:item|issue|weight|reservation|discount_factor|utility_space)\b",
    re.IGNORECASE,
)


def _refuse_any(pattern: re.Pattern[str], text: str, cause: str) -> None:
    if found := pattern.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"line {line}: {cause}")


def _text(content: bytes) -> str:
    """Decode a file.

    A declared "UTF-8" is not trusted, since editors leave it in when they recode.
    """
    if not (declared := _DECLARED.match(content)):
        return decode_text(content)
    encoding = declared[1].decode()
    try:
        return content.decode(encoding).encode().decode()
    except (LookupError, UnicodeError):
        raise InputError(f"it cannot be read as {encoding}, which it declares") from None


def parse(content: bytes) -> Element:
    """Parse a file by the rules of HTML, which forgive what Genius does and load no entities."""
    text = _text(content)
    _refuse_any(_ENTITY, text, "it declares an entity, and those are never loaded")
    _refuse_any(_UNCLOSED_COMMENT, text, "this comment is never closed")
    _refuse_any(_SWALLOWS_A_TAG, text, "this tag runs into the next; is a > or a quote missing?")
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    root = etree.fromstring(f"<body>{text}".encode(), parser)
    for error in parser.error_log.filter_from_fatals():
        raise InputError(f"line {error.line}: {error.message.strip().partition(',')[0]}")
    is_closed = re.search(r"</\s*utility_space\s*>", text, re.IGNORECASE)
    if root.find(".//utility_space") is not None and not is_closed:
        last_line = text.rstrip().count("\n") + 1
        raise InputError(f"line {last_line}: it ends before </utility_space>; is it cut short?")
    return root


def fault(element: Element, cause: str) -> InputError:
    return InputError(f"line {element.sourceline}: {cause}")


def attribute(element: Element, name: str) -> str:
    written = element.get(name)
    if written is None:
        raise fault(element, f"this <{element.tag!s}> has no {name}")
    return written


def number(element: Element, name: str) -> Fraction:
    written = attribute(element, name).strip()
    if not _NUMBER.fullmatch(written) or abs(exact := Fraction(written)) > LARGEST:
        raise fault(element, f"{name} is {quoted(written)}, not a number such as 3 or 0.25")
    return simplified(exact)


def integer(element: Element, name: str) -> int:
    found = number(element, name)
    if found.denominator != 1:
        raise fault(element, f"{name} must be a whole number, not {element.get(name)}")
    return found.numerator


def parts_of(issue: Element, tag: str) -> Iterator[Element]:
    """Find the elements with this tag that belong to the issue itself.

    A missing closing tag can nest one issue in another, and a similarity function has items too.
    """
    owners = ("issue", "similarity_function", "criteria_function")
    return (part for part in issue.iter(tag) if next(part.iterancestors(*owners)) is issue)
