"""The manual's shell examples run as written: each page from its top, in a folder of its own."""

import re
import sys
from contextlib import ExitStack

import pytest

from tests.support.manual import PAGES, blocks, name_of
from tests.support.processes import ARENA, Host, Server, run
from tests.support.reference import EXAMPLES

PROGRAMS = {"arena": ARENA, "python": [sys.executable]}
SERVERS = {"serve": Server, "host": Host}
DEFAULT_PORT = "8000"


def check_stays_here(command, urls):
    """An example may reach only the servers that its page has started."""
    assert not re.search(r"\bllm:|--(host|cluster|database)\b", command), command
    assert set(re.findall(r"\w+://[^/#\s]*", command)) <= set(urls), command


def take_port(flags):
    if "--port" not in flags:
        return DEFAULT_PORT
    at = flags.index("--port")
    del flags[at]
    return flags.pop(at)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(b.is_run for b in blocks(page, "sh"))], ids=name_of
)
def test_the_shell_examples_run(page, data, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (scratch / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(scratch)
    urls = {}  # each server gets a free port, in place of the one that the page names
    with ExitStack() as servers:
        for block in blocks(page):
            if block.file_name:
                (scratch / block.file_name).write_text(block.text, encoding="utf-8")
            if block.language != "sh" or not block.is_run:
                continue
            for (program, *words), exits in block.commands():
                check_stays_here(" ".join(words), urls)
                for written, real in urls.items():
                    words = [word.replace(written, real) for word in words]
                if program == "arena" and words[0] in SERVERS:
                    written = f"http://127.0.0.1:{take_port(words)}"
                    urls[written] = servers.enter_context(SERVERS[words[0]](data, *words[1:])).url
                else:
                    run(*words, command=PROGRAMS[program], exits=exits)


@pytest.mark.parametrize(
    "command",
    ["join https://arena.example", "doctor http://127.0.0.1:9000", "play pact --agent llm:a:b"],
)
def test_an_example_that_would_leave_its_page_is_not_run(command):
    with pytest.raises(AssertionError):
        check_stays_here(command, ["http://127.0.0.1:8000"])
