"""What a server's log leaves out."""

import logging

import pytest

from arena.cli.server_log import SecretlessFormatter

SECRET = "5ec2e7" * 6
TRACEBACK = f'Traceback:\n  File "rules.py", line 7, in rule\nKeyError: {SECRET}\n'


def nested():
    error = ExceptionGroup(SECRET, [KeyError(SECRET)])
    error.__cause__ = OSError(SECRET)
    return ExceptionGroup, error, None


@pytest.mark.parametrize(
    ("name", "message", "arguments", "failure", "kept"),
    [
        ("mcp.server", "bad request %d", (SECRET,), None, "mcp.server logged at place.py:3"),
        ("arena.x", "seat %d: %s", (1, ValueError(SECRET)), None, "seat 1: ValueError"),
        ("arena.x", "a call failed", (), nested(), "KeyError"),
        ("arena.x", "a search failed: %s", (TRACEBACK,), None, "line 7, in rule"),
        ("arena.x", "at %s", (f"https://ann:{SECRET}@host/#token={SECRET}",), None, "@host/"),
        ("arena.x", "%s or %s", (f"seat_{SECRET}", f"2-{SECRET}"), None, "*** or ***"),
    ],
    ids=range(6),
)
def test_it_says_where_and_never_with_what(name, message, arguments, failure, kept):
    record = logging.LogRecord(name, logging.ERROR, "place.py", 3, message, arguments, failure)
    line = SecretlessFormatter().format(record)
    assert kept in line
    assert SECRET not in line
