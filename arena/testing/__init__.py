"""Checks that the author of a mechanism can call from their own tests."""

from arena.testing.conformance import check_conformance
from arena.testing.playthrough import playthrough
from arena.testing.rollout import ConformanceError

__all__ = ["ConformanceError", "check_conformance", "playthrough"]
