"""Parses a formula, such as `(14 - Price) * Quantity`, into a tree.

The grammar is our own, because Python's has no dates and no names with spaces, and because the
browser must read a formula in just the same way (`static/verifier/formulas.js`).
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from arena.core.dates import DATE
from arena.core.errors import InputError, quoted

MAX_LENGTH = 1000
MAX_DEPTH = 16
MAX_PARTS = 200

COMPARISONS = ("<=", "<", ">=", ">", "==", "!=")

_KEYWORD = r"(?:and|or|not|in)(?!\w)"
_TOKEN = re.compile(
    rf"""[ \t\r\n]*(?:
        (?P<date>{DATE})(?![0-9])
      | (?P<unclear>[0-9]+,[0-9]+|[0-9]{{4}}-[0-9]+-[0-9]+|[0-9]+[-/][0-9]+[-/][0-9]{{4}})
      | (?P<number>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?%?)
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign>[<>=!]=|[-+*/()\[\],<>=≤≥≠]|{_KEYWORD})
      | (?P<name>`[^`]+`|[^\W\d]\w*(?:\ (?!{_KEYWORD})\w+)*)
      | (?P<stray>[^ \t\r\n])
    )""",
    re.VERBOSE,
)
_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!="}


class Node(NamedTuple):
    """An operator or function with its operands, or else a number, date, text or name."""

    operator: str
    operands: tuple["Node", ...] = ()
    written: str = ""


def _tokens(text: str) -> list[Node]:
    tokens = []
    for found in _TOKEN.finditer(text.rstrip(" \t\r\n")):
        kind = str(found.lastgroup)
        written = found[kind]
        if kind == "stray":
            raise InputError(f"a formula cannot hold {quoted(written)}")
        if kind == "unclear":
            raise InputError(
                f"{quoted(written)} is unclear; write numbers as 50000 or 12.50, dates as "
                "2027-03-01, and a space after each comma of a list"
            )
        operator = _SPELLINGS.get(written, written) if kind == "sign" else kind
        tokens.append(Node(operator, (), written[1:-1] if written[0] in "\"'`" else written))
    if len(tokens) > MAX_PARTS:
        raise InputError(f"a formula has at most {MAX_PARTS} numbers, names and signs")
    return tokens


class _Parser:
    """A recursive-descent parser, with one method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self._ahead = [Node("end"), *reversed(_tokens(text))]
        self._depth = 0

    def _take(self, *operators: str) -> Node | None:
        return self._ahead.pop() if self._ahead[-1].operator in operators else None

    def expect(self, wanted: str, *operators: str) -> Node:
        if token := self._take(*operators):
            return token
        found = self._ahead[-1]
        where = "at the end" if found.operator == "end" else f"before {quoted(found.written)}"
        raise InputError(f"expected {wanted} {where}")

    def _nested(self, parse: Callable[[], Node]) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"a formula is nested at most {MAX_DEPTH} deep")
        node = parse()
        self._depth -= 1
        return node

    def _chain(self, operand: Callable[[], Node], *operators: str) -> Node:
        node = operand()
        while token := self._take(*operators):
            node = Node(token.operator, (node, operand()))
        return node

    def _list(self, closing: str) -> tuple[Node, ...]:
        items = [self._nested(self.disjunction)]
        while self.expect(f"a comma or {closing}", ",", closing).operator == ",":
            items.append(self._nested(self.disjunction))
        return tuple(items)

    def disjunction(self) -> Node:
        return self._chain(lambda: self._chain(self._negation, "and"), "or")

    def _negation(self) -> Node:
        return Node("not", (self._nested(self._negation),)) if self._take("not") else self._test()

    def _test(self) -> Node:
        left = self._sum()
        if token := self._take("in", "not"):
            if token.operator == "not":
                self.expect("the word in", "in")
            self.expect("a list in square brackets", "[")
            test = Node("or", tuple(Node("==", (left, item)) for item in self._list("]")))
            return Node("not", (test,)) if token.operator == "not" else test
        tests = []
        while token := self._take(*COMPARISONS):
            tests.append(Node(token.operator, (left, left := self._sum())))
        return Node("and", tuple(tests)) if tests else left

    def _sum(self) -> Node:
        return self._chain(lambda: self._chain(self._factor, "*", "/"), "+", "-")

    def _factor(self) -> Node:
        token = self.expect("a number or a name", "number", "date", "text", "name", "-", "(")
        if token.operator == "-":
            return Node("-", (Node("number", (), "0"), self._nested(self._factor)))
        if token.operator == "(":
            inner = self._nested(self.disjunction)
            self.expect("a closing bracket", ")")
            return inner
        if token.operator == "name" and self._take("("):
            return Node("call", self._list(")"), token.written)
        return token


def parse(text: str) -> Node:
    """Return a formula's tree. Raise InputError if it is too large, or is not a formula."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula has at most {MAX_LENGTH:,} characters, not {len(text):,}")
    parser = _Parser(text)
    tree = parser.disjunction()
    parser.expect("an operator", "end")
    return tree
