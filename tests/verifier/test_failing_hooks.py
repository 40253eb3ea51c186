"""An honest transcript is not called invalid because of a fault in a user's mechanism."""

import random

import pytest

import arena
from tests.verifier.mechanisms.test_false_verdicts import (
    IC,
    IR,
    match,
    unhashed_source,  # noqa: F401
    variant,
)


@pytest.mark.parametrize("error", [arena.InputError, TypeError])
@pytest.mark.parametrize("hook", ["rule", "risk", "judge"])
def test_a_hook_that_fails_outside_play_does_not_discredit_the_transcript(hook, error):
    def fail(*_):
        raise error("a secret")

    def rule(self, bids):
        return self.sale(bids) if bids == [4, 3] else fail()

    report = match(variant(**{hook: rule if hook == "rule" else fail}), [4, 3], [1, 3]).verify()
    assert (report.status, "a secret" in repr(report)) == ("valid", False)
    unproven = report.check(IR, 1) if hook == "risk" else report.check(IC)
    assert unproven.verdict == ("no_violation_found" if hook == "risk" else "not_checkable")
    if hook == "rule":
        assert report.check(IR, 0).witness["fault"] == "undecided"


@pytest.mark.parametrize(
    "members",
    [
        {"rule": lambda self, bids: ([1, 0], [random.getrandbits(40), 0])},
        {
            "deal": lambda self, draws: [random.getrandbits(40), 0],
            "reports": lambda *_: range(2**40),
        },
    ],
)
def test_the_arena_is_not_accused_over_rules_that_use_random(members):
    report = arena.play(variant(**members)).verify()
    assert (report.status, "Python's `random`" in report.cause) == ("incomplete", True)
