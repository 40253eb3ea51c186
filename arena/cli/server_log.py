"""Keeps secrets out of a server's log, which says where a failure happened but not its data.

The text of an exception or of a library's message may quote a bid, a value or a token, and no
pattern could recognise them all. That text is therefore left out.
"""

import logging
import os
import re
import sys
import traceback
from types import TracebackType

from arena.core.inert import inert

_SHOW_ALL = "ARENA_LOG_SECRETS"
_FRAME = re.compile(r'^ *File "[^"\n]*", line [0-9]+, in \S+$', re.MULTILINE)
_SECRETS = re.compile(
    r"\b(arena_|seat_|opener_|assessment_|[0-9]{1,4}-)[0-9a-f]{32,}"  # tokens and invitations
    r"|(?<=://)[^/\s]*(?=@)"  # a URL's user and password
    r"|(?<=[?#])[\w.%-]+=\S+"  # its query or fragment
)


def _without_text(error: BaseException, depth: int = 0) -> list[str]:
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    inner = [*error.exceptions[:3]] if isinstance(error, BaseExceptionGroup) else []
    earlier = [*inner, *([cause] if cause else [])] if depth < 3 else []
    return [
        *(line for each in earlier for line in _without_text(each, depth + 1)),
        *(
            f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}'
            for frame in traceback.extract_tb(error.__traceback__)
        ),
        f"  {type(error).__name__} (set {_SHOW_ALL}=1 to see its text)",
    ]


def _said(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] != "arena":
        return f"{record.name} logged at {record.filename}:{record.lineno} ({record.levelname})"
    if not (isinstance(record.args, tuple) and record.args):
        return record.getMessage()
    return str(record.msg) % tuple(
        type(each).__name__ if isinstance(each, BaseException) else each for each in record.args
    )


class SecretlessFormatter(logging.Formatter):
    """Formats log records without exceptions' text, libraries' messages or tokens."""

    def format(self, record: logging.LogRecord) -> str:
        said, frames = _said(record), []
        if "\n" in said or _FRAME.search(said):  # another process's traceback
            said, frames = said.partition(":")[0], _FRAME.findall(said)
        if record.exc_info and record.exc_info[1]:
            frames += _without_text(record.exc_info[1])
        return "\n".join(map(inert, [f"arena: {_SECRETS.sub('***', said)}", *frames]))


def _log_crash(_: object, error: BaseException, __: TracebackType | None) -> None:
    logging.getLogger(__name__).critical("the server stopped", exc_info=error)


def keep_secrets_out_of_the_log() -> None:
    if os.environ.get(_SHOW_ALL) == "1":
        return
    logging.captureWarnings(True)
    sys.excepthook = _log_crash
    for handler in logging.getLogger().handlers:
        handler.setFormatter(SecretlessFormatter())
