"""Printing. Whatever agents and files say stays text: no markup, and no control character."""

import io
import json
import logging
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arena.core.data import Json
from arena.core.inert import inert


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which is a verdict


console = _Console(highlight=False, markup=False, emoji=False)

_MOST_FAULTS_SHOWN = 20


def write_utf8() -> None:
    """Write UTF-8 to files and pipes on every platform, and escape what a terminal cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def styled(text: object, style: str = "") -> Text:
    return text if isinstance(text, Text) else Text(inert(str(text)), style)


def say(*parts: object) -> None:
    console.print(Text(" ").join(styled(part) for part in parts), soft_wrap=True)


def heading(text: str) -> None:
    console.print()
    say(styled(text, "bold"))


def show_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], unbroken: Sequence[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(columns))
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column in unbroken)
    for row in rows:
        table.add_row(*(styled("" if cell is None else cell) for cell in row))
    console.print(table)


def working(what: str) -> AbstractContextManager[object]:
    """A spinner on a terminal's standard error."""
    return Console(stderr=True).status(what) if sys.stderr.isatty() else nullcontext()


def keep_output_for_json() -> None:
    """Send what a user's own code prints to standard error, for good: a hung agent may wake."""
    sys.stdout = sys.stderr


def print_json(data: Json) -> None:
    print(json.dumps(data), file=sys.__stdout__, flush=True)


def complain(message: str) -> None:
    print(f"arena: {inert(message)}", file=sys.stderr)


def complain_of(faults: Sequence[object]) -> None:
    for fault in faults[:_MOST_FAULTS_SHOWN]:
        complain(str(fault))
    if len(faults) > _MOST_FAULTS_SHOWN:
        complain(f"... and {len(faults) - _MOST_FAULTS_SHOWN:,} more; --json lists them all")


class InertFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"arena: {inert(record.message)}"
