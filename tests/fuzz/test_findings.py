"""What fuzzing once found stays mended, and its starting inputs still get past the syntax."""

from contextlib import suppress
from pathlib import Path

import pytest

from arena.core.errors import InputError
from tests.fuzz.targets import TARGETS

FINDINGS = sorted(Path(__file__).parent.glob("findings/*/*"))


@pytest.mark.parametrize("name", TARGETS)
def test_the_shortest_starting_input_is_accepted(name):
    TARGETS[name].run(min(TARGETS[name].seeds(), key=len))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_finding_is_accepted_or_refused_with_a_message(path):
    with suppress(InputError):
        TARGETS[path.parent.name].run(path.read_bytes())
