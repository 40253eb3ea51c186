"""The words, quoted texts and numbers of a Gambit file, read one at a time."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NoReturn, TypeVar

from arena.core.amounts import Amount
from arena.core.errors import InputError, quoted

T = TypeVar("T")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)
_ESCAPED = re.compile(r'\\(["\\])')
_NUMBER = re.compile(
    r"[-+]?(?:[0-9]{1,40}/0*[1-9][0-9]{0,39}"
    r"|(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?0*[0-9]{1,2})?)"
)
_END = ""
_CURLY_QUOTES = "\u201c\u201d\u201e"


@lru_cache(maxsize=4096)
def read_number(written: str) -> Amount | None:
    """Return the exact value of an integer, decimal or fraction, or None if it is none of them."""
    if not _NUMBER.fullmatch(written):
        return None
    if written.isdigit():
        return int(written)
    number = Fraction(written)
    return number.numerator if number.denominator == 1 else number


class Tokens:
    """A cursor over a file. Commas count as spaces, and every fault names its line."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._tokens: list[str] = [*_TOKEN.findall(text), _END]

    @property
    def next(self) -> str:
        """The next token as it is written, or an empty string at the end of the file."""
        return self._tokens[self._at]

    def fail(self, cause: str, at_next: bool = False) -> NoReturn:
        """Raise an InputError for the line of the token last read, or of the next one."""
        index = max(0, min(self._at - (not at_next), len(self._tokens) - 2))
        found = next(islice(_TOKEN.finditer(self._text), index, None), None)
        line = self._text.count("\n", 0, found.start()) + 1 if found else 1
        raise InputError(f"line {line}: {cause}")

    def expected(self, what: str) -> NoReturn:
        """Raise an InputError that says what should have come next."""
        found = f"found {quoted(self.next)}" if self.next else "the file ends"
        if self.next == '"':
            found = "found a quotation mark that is never closed"
        elif self.next and self.next[0] in _CURLY_QUOTES:
            found += '; use straight quotation marks (")'
        self.fail(f"expected {what}, but {found}", at_next=True)

    def word(self, what: str, *allowed: str) -> str:
        """Read one of the allowed words, in any case, and return it in lower case."""
        word = self.next.lower()
        if word not in allowed:
            self.expected(what)
        self._at += 1
        return word

    def optional_text(self) -> str | None:
        """Read a quoted text if one comes next."""
        token = self._tokens[self._at]
        if len(token) < 2 or token[0] != '"':
            return None
        self._at += 1
        return _ESCAPED.sub(r"\1", token[1:-1]) if "\\" in token else token[1:-1]

    def text(self, what: str) -> str:
        """Read a quoted text."""
        text = self.optional_text()
        return self.expected(f"{what} in quotation marks") if text is None else text

    def numeral(self, what: str) -> str:
        """Read a number, and return it as it is written."""
        token = self._tokens[self._at]
        if read_number(token) is None:
            self.expected(f"{what}, such as 2, -0.5 or 1/3")
        self._at += 1
        return token

    def number(self, what: str) -> Amount:
        """Read an integer, a decimal or a fraction."""
        return read_number(self.numeral(what)) or 0

    def count(self, what: str) -> int:
        """Read a whole number that is not negative."""
        number = read_number(self._tokens[self._at])
        if type(number) is not int or number < 0:
            self.expected(what)
        self._at += 1
        return number

    def braced(self, what: str, read_one: Callable[[], T]) -> list[T]:
        """Read a list between braces."""
        self.word(f"{{ before {what}", "{")
        items = []
        while self._tokens[self._at] != "}":
            items.append(read_one())
        self._at += 1
        return items
