"""Writing a report's folder: a page, its figures and tidy tables."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import orjson

from arena.client.files import Place, Places
from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.experiments.ratings.scoring import Scoring
from arena.experiments.reports.figures import draw
from arena.experiments.reports.findings import Findings
from arena.experiments.reports.measures import measure
from arena.experiments.reports.page import render
from arena.experiments.reports.tidy import TidyTables
from arena.referee.user_code import MechanismSpec
from arena.store.folder import write_whole

PAGE, NUMBERS = "index.html", "report.json"
_FIGURES, _TABLES = "figures", "tables"


def _clear(out: Path) -> None:
    """Remove the files of an earlier report and no others, so that none is left stale."""
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        earlier = orjson.loads((out / NUMBERS).read_bytes())
        for folder in _FIGURES, _TABLES:
            for name in earlier[folder]:
                (out / folder / Path(name).name).unlink(missing_ok=True)
        for name in PAGE, NUMBERS:
            (out / name).unlink(missing_ok=True)


def report(
    folder: Place,
    out: Place | None = None,
    *,
    tables: bool = True,
    key: Places | None = None,
    mechanisms: Iterable[MechanismSpec] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> JsonObject:
    """Verify an experiment's transcripts, and write their report to `out` or FOLDER/report.

    It returns every figure, as `report.json` holds them. `progress` is told how many matches
    are scored, and how many were planned.
    """
    scoring = Scoring(folder, mechanisms, key)
    home = scoring.experiment.path / "report" if out is None else Path(out)
    if home.exists() and not home.is_dir():
        raise InputError(f"{home} is a file; name a folder")
    _clear(home)
    findings, planned = Findings(scoring), scoring.plan.matches
    with ExitStack() as closing:
        tidy = TidyTables(home / _TABLES, scoring.plan, closing) if tables else None
        for count, match in enumerate(scoring, 1):
            measured = measure(match)
            findings.add(match, measured)
            if tidy:
                tidy.add(match, measured)
            if progress:
                progress(count, planned)
        found = findings.to_json()
        if tidy:
            for cell in found["cells"]:
                tidy.add_cell(cell)
    figures = draw(found, home / _FIGURES)
    found[_FIGURES] = [f"{_FIGURES}/{name}" for each in figures for name in each.files]
    found[_TABLES] = [f"{_TABLES}/{path.name}" for path in tidy.paths] if tidy else []
    write_whole(home / NUMBERS, orjson.dumps(found, option=orjson.OPT_INDENT_2), mode=0o644)
    write_whole(home / PAGE, render(found, figures).encode(), mode=0o644)
    return {**found, "page": str(home / PAGE)}
