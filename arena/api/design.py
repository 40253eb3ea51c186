"""The function `arena.design`, which computes an optimal mechanism and can save it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena.core.data import exact
from arena.core.errors import InputError
from arena.economics.design.problem import Problem
from arena.economics.design.solve import DesignSolution, solve
from arena.economics.design.source import CLASS_NAME, source_of
from arena.inputs.data_folder import write_whole
from arena.inputs.files import StrPath, faults_in, read_document


class Design(DesignSolution):
    """The result of `arena.design`. Its amounts are exact expected values over the priors."""

    def save(self, path: StrPath) -> str:
        """Write the mechanism as a Python file, and return the `file.py:Class` that names it."""
        check_destination(path)
        write_whole(Path(path), source_of(self).encode(), mode=0o644)
        return f"{path}:{CLASS_NAME}"


def check_destination(path: StrPath) -> None:
    if Path(path).suffix != ".py":
        raise InputError(f"a mechanism is saved as Python, so {path} must end in .py")


def design(problem: StrPath | Mapping[str, Any]) -> Design:
    """Compute the auction or trade with the most revenue or welfare on given priors.

    Args:
        problem: A TOML or JSON file with the priors and constraints, or a dict with the same keys.

    Returns:
        The solution, whose `save()` writes a playable mechanism. If no mechanism meets the
        constraints, its `exists` is False.

    Raises:
        InputError: The problem is not valid, or is too large to solve.
    """
    if isinstance(problem, Mapping):
        return Design(**vars(solve(Problem.read(exact(problem)))))
    path = Path(problem)
    if path.suffix.lower() not in (".toml", ".json"):
        raise InputError(f"{path}: a problem file must end in .toml or .json")
    with faults_in(path):
        return Design(**vars(solve(Problem.read(read_document(path)))))
