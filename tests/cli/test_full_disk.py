"""A command whose messages cannot be written does not exit as if a transcript were invalid."""

import errno
import io
import sys

import pytest

from arena.cli.main import app


class FullDisk(io.StringIO):
    def write(self, text):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_an_unreadable_file_still_exits_with_2(monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", FullDisk())
        patch.setattr(sys, "stderr", FullDisk())
        with pytest.raises(SystemExit) as exited:
            app(["verify", str(tmp_path / "missing.jsonl")])
    assert exited.value.code == 2
