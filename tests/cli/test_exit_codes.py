"""Exit codes 0 to 3 are verdicts, so no accident may end with one."""

import os
import subprocess

import pytest
from typer.testing import CliRunner

import arena
from arena.cli.main import app
from tests.support.processes import ARENA


@pytest.fixture
def transcript(tmp_path):
    def agent(turn):
        return {"bid": turn.values}

    agent.__name__ = "李"
    path = tmp_path / "match.jsonl"
    path.write_text(arena.play("second_price", [agent]).transcript, encoding="utf-8")
    return path


def test_redirected_output_is_utf8_whatever_the_locale(transcript):
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*ARENA, "verify", transcript], env=windows, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "李" in done.stdout.decode()


def test_a_closed_pipe_is_no_verdict(transcript):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*ARENA, "verify", transcript], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("crash", [ValueError("\x1b[2J"), SystemExit(0), EOFError(), MemoryError()])
def test_a_crash_is_no_verdict(transcript, monkeypatch, crash):
    def fail(*_, **__):
        raise crash

    monkeypatch.setattr("arena.cli.verify.say", fail)
    done = CliRunner().invoke(app, ["verify", str(transcript)])
    assert done.exit_code == 70
    assert type(crash).__name__ in done.stderr
    assert "\x1b" not in done.stderr
