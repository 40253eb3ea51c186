"""Reads a game of the user's own from TOML, JSON or a spreadsheet."""

from collections.abc import Mapping

from arena import InputError, JsonObject
from arena.core.files import decode_text, parse_document
from arena.core.formats.csv_output import write_table
from arena.core.formats.workbooks import read_workbook
from arena.core.mechanism import AnyMechanism, configure
from arena_mechanisms.games.classic.grid import read_grid
from arena_mechanisms.games.classic.matrix_game import MatrixGame
from arena_mechanisms.games.classic.tree_game import TreeGame
from arena_mechanisms.shared.scenario_files import only_file


def _only_sheet(content: bytes) -> str:
    """Return a workbook's one sheet as CSV, with each row on the line that has its number."""
    rows, *others = read_workbook(content).values()
    if others:
        raise InputError("a workbook must hold the matrix on its only sheet")
    cells = {row.line: [" ".join(cell.split()) for cell in row.cells] for row in rows}
    return decode_text(write_table((cells.get(n + 1, []) for n in range(max(cells))), "\t"))


def _parsed(name: str, content: bytes) -> JsonObject:
    if name.lower().endswith(".xlsx"):
        return read_grid(_only_sheet(content))
    if name.lower().endswith(".csv"):
        return read_grid(decode_text(content))
    document = parse_document(name, content)
    if not isinstance(document, dict):
        raise InputError("the file must hold one JSON object")
    return document


def _read(kind: type[AnyMechanism], own_game: str, files: Mapping[str, bytes]) -> JsonObject:
    params = _parsed(*only_file(files, "a game"))
    configure(kind, params)  # now, so that a fault is reported under the file's name
    if all(params.get(key) is None for key in (own_game, "game")):
        raise InputError(f"the file gives no game: it needs {own_game}, or a name as game")
    return params


def read_matrix(files: Mapping[str, bytes]) -> JsonObject:
    return _read(MatrixGame, "payoffs", files)


def read_tree(files: Mapping[str, bytes]) -> JsonObject:
    return _read(TreeGame, "outcomes", files)
