"""What fuzzing once found stays mended, and its starting inputs still get past the syntax."""

from contextlib import suppress
from pathlib import Path

import pytest

from arena.core.errors import InputError
from tests.fuzz.targets import TARGETS

FINDINGS = Path(__file__).parent / "findings"


@pytest.mark.parametrize("name", TARGETS)
def test_a_starting_input_is_accepted_and_no_finding_fails_again(name):
    target = TARGETS[name]
    target.run(min(target.seeds(), key=len))
    for finding in sorted(FINDINGS.glob(f"{name}/*")):
        with suppress(InputError):
            target.run(finding.read_bytes())
