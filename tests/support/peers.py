"""Other people's SDKs, which `source .ci/peers` installs apart from ours."""

import json
import os
import shutil
from pathlib import Path

from tests.support.processes import run
from tests.support.reference import ROOT, unavailable

SCRIPTS = ROOT / "tests" / "interop" / "peers"


def installed(path):
    folder = os.environ.get("ARENA_TEST_PEERS")
    if not folder or not (Path(folder) / path).exists():
        unavailable("the other SDKs are not installed: run `source .ci/peers` first")
    return Path(folder) / path


def peer_python():
    """Isolated, so that no PYTHONPATH can lend a peer our code or our SDKs."""
    return [installed("python/bin/python"), "-I"]


def node():
    return [installed("node/bin/node")]


def with_packages(source, folder):
    """A copy of `source` with the npm packages in it, as Node looks for them beside a script."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(installed("javascript/node_modules"))
    return folder


def said_by(command, *arguments):
    return json.loads(run(*arguments, command=command).stdout)
