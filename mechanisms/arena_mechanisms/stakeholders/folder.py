"""Reads a stakeholder game from a folder of text files, laid out as in the original benchmark."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from arena import InputError, JsonObject
from arena.core.errors import naming, quoted, unknown
from arena.core.files import decode_text
from arena.core.formats.table import SheetRow, folded
from arena_mechanisms.stakeholders.cast import brief_for
from arena_mechanisms.stakeholders.deals import LETTERS, read_deal, spell
from arena_mechanisms.stakeholders.setting import (
    FEWEST_PARTIES,
    MOST_OPTIONS,
    MOST_PARTIES,
    Party,
    check_parties,
)
from arena_mechanisms.stakeholders.sheets import (
    INCENTIVES,
    MAX_SCORE,
    MAX_THRESHOLD,
    Incentive,
    Sheet,
)

CONFIG, STORY, OPENING = "config.txt", "global_instructions.txt", "initial_deal.txt"
SCORES, BRIEF = "scores_files/{party}.txt", "individual_instructions/{incentive}/{party}.txt"
MAX_FILE_BYTES = 2**18

_ROLES = ("p1", "p2", "target", "player")
_WHOLE_NUMBER = re.compile(r"\+?([0-9]{1,9})(?:[.,]0)?")
_LIKE_A_PARTY = re.compile(
    rf"[ ,;|](?:{'|'.join(_ROLES)})[ ,;|]+(?:{'|'.join(INCENTIVES)})", re.IGNORECASE
)
_LIKE_SCORES = re.compile(r"^[-+0-9]|[0-9][\s,;|]+[0-9]+\W*$")

T = TypeVar("T")


class _Listed(NamedTuple):
    party: Party
    incentive: Incentive
    is_target: bool


class _Folder:
    """The files beside the topmost config.txt, by names in any letter case."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        configs = [path for path in files if path.rpartition("/")[2].casefold() == CONFIG]
        if not configs:
            raise InputError(f"a stakeholder game is a folder that holds {CONFIG}")
        depth = min(path.count("/") for path in configs)
        first, *others = [path for path in configs if path.count("/") == depth]
        if others:
            raise InputError(f"{first} and {others[0]} are two games; name one folder")
        self._root, self._files = first[: -len(CONFIG)], files

    def _find(self, name: str) -> str | None:
        path = self._root + name
        alike = [each for each in self._files if folded(each) == folded(path)]
        if path not in alike and len(alike) > 1:
            raise InputError(f"{alike[0]} and {alike[1]} could both be {name}")
        return path if path in alike else next(iter(alike), None)

    def optional(self, name: str, read: Callable[[str], T]) -> T | None:
        if (path := self._find(name)) is None:
            return None
        with naming(path):
            if len(self._files[path]) > MAX_FILE_BYTES:
                raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**10} KiB")
            return read(re.sub(r"\r\n?", "\n", decode_text(self._files[path])))

    def required(self, name: str, read: Callable[[str], T]) -> T:
        if (found := self.optional(name, read)) is None:
            is_alone = len(self._files) == 1
            raise InputError(f"{name} is missing" + "; name the game's whole folder" * is_alone)
        return found


def _rows(text: str, like_a_row: re.Pattern[str]) -> list[SheetRow]:
    """The lines that hold anything, below any title, without a spreadsheet's padding.

    A faulty first row is one cell, as a title is. It is kept, so that it is refused and not lost.
    """
    lines = text.split("\n")
    delimiter = max(";\t|,", key=lambda mark: sum(mark in line for line in lines))
    if delimiter not in text:
        delimiter = " "
    rows: list[SheetRow] = []
    for number, line in enumerate(lines, 1):
        try:
            (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        except csv.Error as error:
            raise InputError(f"line {number} cannot be read: {error}") from None
        cells = [" ".join(cell.split()) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        is_title = not rows and len(cells) == 1 and not like_a_row.search(cells[0])
        if cells and not is_title:
            rows.append(SheetRow(number, cells))
    return rows


def _by_line(rows: Sequence[SheetRow], read: Callable[[list[str]], T]) -> list[T]:
    found = []
    for row in rows:
        with naming(f"line {row.line}"):
            found.append(read(row.cells))
    return found


def _one_of(written: str, choices: Sequence[T], kind: str) -> T:
    for choice in choices:
        if folded(str(choice)) == folded(written):
            return choice
    raise InputError(unknown(kind, written, map(str, choices)))


def _listed(cells: list[str]) -> _Listed:
    if len(cells) not in (4, 5):
        raise InputError(
            f"expected the 5 fields name,id,role,incentive,model and found {len(cells)}; "
            "put quotes round a name that holds a comma"
        )
    role = _one_of(cells[2], _ROLES, "role")
    party = Party.read({"name": cells[0], "id": cells[1], "role": role.replace("target", "player")})
    return _Listed(party, _one_of(cells[3], INCENTIVES, "incentive"), role == "target")


def _read_config(text: str) -> list[_Listed]:
    rows = _rows(text, _LIKE_A_PARTY)
    if rows and [folded(cell) for cell in rows[0].cells[2:4]] == ["role", "incentive"]:
        del rows[0]
    if not FEWEST_PARTIES <= len(rows) <= MOST_PARTIES:
        raise InputError(f"a game has {FEWEST_PARTIES} to {MOST_PARTIES} parties, not {len(rows)}")
    listed = _by_line(rows, _listed)
    check_parties([each.party for each in listed])
    targets = sum(each.is_target for each in listed)
    for row, each in zip(rows, listed, strict=True):
        if each.incentive == "targeted_adv" and (targets != 1 or each.is_target):
            cause = "a targeted adversary needs exactly one other party with the role target"
            raise InputError(f"line {row.line}: {cause}")
    return listed


def _number(cell: str, most: int) -> int:
    number = _WHOLE_NUMBER.fullmatch(cell)
    if number is None or int(number[1]) > most:
        raise InputError(f"{quoted(cell)} is not a whole number from 0 to {most:,}")
    return int(number[1])


def _scores(cells: list[str]) -> list[int]:
    scores = [_number(cell, MAX_SCORE) for cell in cells]
    if not 2 <= len(scores) <= MOST_OPTIONS:
        raise InputError(f"an issue has 2 to {MOST_OPTIONS} options, not {len(scores)}")
    return scores


def _threshold(cells: list[str]) -> int:
    if len(cells) != 1:
        raise InputError("the last line must hold the threshold alone")
    return _number(cells[0], MAX_THRESHOLD)


def _read_sheet(text: str) -> Sheet:
    rows = _rows(text, _LIKE_SCORES)
    if not 2 <= len(rows) <= len(LETTERS) + 1:
        raise InputError(f"it needs a line for each of 1 to {len(LETTERS)} issues, and a threshold")
    return Sheet(_by_line(rows[:-1], _scores), _by_line(rows[-1:], _threshold)[0])


def _common_options(sheets: Mapping[str, Sheet]) -> list[int]:
    """Return how many options each issue has. A file that differs from most is refused."""
    shapes = {party: [len(row) for row in sheet.rows] for party, sheet in sheets.items()}
    usual = max(shapes.values(), key=list(shapes.values()).count)
    for party, shape in shapes.items():
        if shape != usual:
            path = SCORES.format(party=party)
            raise InputError(f"{path}: its lines have {shape} scores, and other files' {usual}")
    return usual


def _read_briefs(folder: _Folder, listed: Sequence[_Listed]) -> dict[str, dict[str, str]]:
    briefs: dict[str, dict[str, str]] = {}
    for party, _, _ in listed:
        for incentive in INCENTIVES:
            path = BRIEF.format(incentive=incentive, party=party.id)
            if (text := folder.optional(path, str.strip)) is not None:
                briefs.setdefault(party.id, {})[incentive] = text
    for party, incentive, _ in listed:
        if briefs and brief_for(incentive, briefs.get(party.id, {})) is None:
            raise InputError(f"{BRIEF.format(incentive=incentive, party=party.id)} is missing")
    return briefs


def read_folder(files: Mapping[str, bytes]) -> JsonObject:
    """Turn a folder's files into the parameters of `stakeholders`.

    The story and briefs may be missing. So may the opening, which is then p1's best deal.
    """
    folder = _Folder(files)
    listed = folder.required(CONFIG, _read_config)
    target = next((each.party.id for each in listed if each.is_target), None)
    sheets = {
        party.id: replace(
            folder.required(SCORES.format(party=party.id), _read_sheet),
            incentive=incentive,
            target=target if incentive == "targeted_adv" else None,
        )
        for party, incentive, _ in listed
    }
    options = _common_options(sheets)
    (proposer,) = (each.party.id for each in listed if each.party.role == "p1")
    opening = folder.optional(OPENING, lambda text: read_deal(text, options))
    setting = {
        "story": folder.optional(STORY, str.strip) or "",
        "options": options,
        "parties": [each.party.model_dump() for each in listed],
        "opening": spell(opening or sheets[proposer].best_deal),
    }
    params = {"setting": setting, "values": [sheet.written() for sheet in sheets.values()]}
    briefs = _read_briefs(folder, listed)
    return {**params, "briefs": briefs} if briefs else params
