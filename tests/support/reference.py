"""Outside data and tools. Without them a test skips, but in CI it fails."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def reference_path(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        unavailable(f"the reference data {name} is not beside this checkout")
    return path


def reference(name):
    return json.loads(reference_path(name).read_text(encoding="utf-8"))
