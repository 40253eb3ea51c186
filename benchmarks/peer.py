"""NegMAS, as a peer to measure against. It is AGPL, so it runs in an environment of its own."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

RELEASE = "0.16"
_VERSION = "from importlib.metadata import version; print(version('negmas'))"


def _run(*command: object, script: str = "") -> subprocess.CompletedProcess[str]:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    words = [str(word) for word in command]
    return subprocess.run(words, input=script, capture_output=True, text=True, env=variables)


def _output(*command: object, script: str = "") -> str:
    done = _run(*command, script=script)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def _has_release(python: Path) -> bool:
    return python.exists() and _run(python, "-c", _VERSION).stdout.startswith(f"{RELEASE}.")


@cache
def negmas_python() -> Path:
    """The Python that ARENA_NEGMAS_PYTHON names, or one set up in the user's cache folder."""
    if named := os.environ.get("ARENA_NEGMAS_PYTHON"):
        if not _has_release(Path(named)):
            raise RuntimeError(f"ARENA_NEGMAS_PYTHON: {named} has no NegMAS {RELEASE}")
        return Path(named)
    home = user_cache_path("negotiation-arena") / f"negmas-{RELEASE}"
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not _has_release(python):
        print(f"Installing NegMAS {RELEASE} into {home}", file=sys.stderr)
        _output(sys.executable, "-m", "venv", "--clear", home)
        _output(python, "-m", "pip", "install", "--quiet", f"negmas=={RELEASE}.*")
    return python


def run_script(script: str, *arguments: object, python: Path | None = None) -> Any:
    """Run source text in a new process, by default the peer's. Its last line printed is JSON."""
    printed = _output(python or negmas_python(), "-", *arguments, script=script)
    return json.loads(printed.splitlines()[-1])
