"""Prints to the terminal. Text from agents and files never acts as markup or control codes."""

import io
import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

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


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that shows a label and a count out of a total, on a terminal only."""
    from rich.progress import Progress

    stderr, hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(console=stderr, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, of: bar.update(task, description=label, completed=done, total=of)


def keep_output_for_json(as_json: bool = True) -> bool:
    """If `as_json`, send ordinary prints to standard error, so that only JSON is on the output.

    This is never undone, because an agent that has hung may still print later.
    """
    if as_json:
        sys.stdout = sys.stderr
    return as_json


def print_json(data: Json) -> None:
    print(json.dumps(data), file=sys.__stdout__, flush=True)


def complain(message: str) -> None:
    with suppress(OSError):  # on a full disk, or Python would exit with 1, which is a verdict
        print(f"arena: {inert(message)}", file=sys.stderr)


def complain_of(faults: Sequence[object]) -> None:
    for fault in faults[:_MOST_FAULTS_SHOWN]:
        complain(str(fault))
    if len(faults) > _MOST_FAULTS_SHOWN:
        complain(f"... and {len(faults) - _MOST_FAULTS_SHOWN:,} more; --json lists them all")


class InertFormatter(logging.Formatter):
    """Formats log messages with their control characters escaped."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"arena: {inert(record.message)}"
