"""Finds the line of each entry in a TOML file, since `tomllib` keeps no positions."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''\#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\])*+"|'[^']*+'|'''
    r"""[\n\[\]{}=,]|[^\s\[\]{}=,#"']++""",
    re.DOTALL,
)


class Entry(NamedTuple):
    """A table, a value or a member of a list, with the keys that lead to it."""

    keys: Keys
    line: int
    value: Any


class _Scanner:
    """Notes the line on which each entry begins. The text must be valid TOML."""

    def __init__(self, text: str) -> None:
        self.lines: dict[Keys, int] = {}
        self._line = 1
        self._tokens = self._read(text)
        self._lengths = Counter[Keys]()
        table: Keys = ()
        for token in self._tokens:
            if token == "[":
                table = self._table()
            elif token != "\n":
                self._pair(table, token)

    def _read(self, text: str) -> Iterator[str]:
        for found in _TOKEN.finditer(text):
            if not found[0].startswith("#"):
                yield found[0]
            self._line += found[0].count("\n")

    def _key(self, token: str, end: str) -> list[str]:
        written = token + "".join(iter(self._tokens.__next__, end))
        if not re.search("[\"']", written):
            return written.split(".")
        parts, nested = [], tomllib.loads(f"{written} = 0")
        while nested:
            ((part, nested),) = nested.items()
            parts.append(part)
        return parts

    def _enter(self, keys: Keys, key: str | int) -> Keys:
        self.lines.setdefault((*keys, key), self._line)
        return (*keys, key)

    def _table(self) -> Keys:
        is_in_a_list = (token := next(self._tokens)) == "["
        keys: Keys = ()
        for part in self._key("" if is_in_a_list else token, "]"):
            if self._lengths[keys]:
                keys = (*keys, self._lengths[keys] - 1)
            keys = self._enter(keys, part)
        if not is_in_a_list:
            return keys
        next(self._tokens)
        self._lengths[keys] += 1
        return self._enter(keys, self._lengths[keys] - 1)

    def _pair(self, keys: Keys, token: str) -> None:
        for part in self._key(token, "="):
            keys = self._enter(keys, part)
        self._value(keys, next(self._tokens))

    def _value(self, keys: Keys, token: str) -> None:
        if token in ("[", "{"):
            members = iter(self._tokens.__next__, "]" if token == "[" else "}")
            for index, first in enumerate(each for each in members if each not in ",\n"):
                if token == "[":
                    self._value(self._enter(keys, index), first)
                else:
                    self._pair(keys, first)


def entries(text: str) -> list[Entry]:
    """Every entry of a TOML text, in the file's order. There are none if it is not valid TOML."""
    try:
        document = tomllib.loads(text, parse_float=Decimal)
        lines = _Scanner(re.sub(r"(?<=-[0-9]{2}) (?=[0-9]{2}:)", "T", text)).lines
    except (ValueError, ArithmeticError, RecursionError):
        return []
    values: dict[Keys, Any] = {(): document}
    for keys in lines:
        values[keys] = values[keys[:-1]][keys[-1]]
    return [Entry(keys, line, values[keys]) for keys, line in lines.items()]
