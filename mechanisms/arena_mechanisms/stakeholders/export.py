"""Writes any stakeholder game as the files of a folder, which can be edited and played."""

import io
from collections.abc import Iterable, Sequence

from arena import Draws, InputError, JsonObject
from arena.core.formats.csv_output import csv_writer
from arena.core.mechanism import configure
from arena_mechanisms.stakeholders.deals import spell
from arena_mechanisms.stakeholders.folder import BRIEF, CONFIG, OPENING, SCORES, STORY
from arena_mechanisms.stakeholders.game import Stakeholders

_NO_MODEL = "none"


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv_writer(text, line_end="\n").writerows(rows)
    return text.getvalue()


def game_files(params: JsonObject, key: bytes, seats: int | None = None) -> dict[str, str]:
    """Each file's path and text. A generated game's tables are drawn from `key`."""
    game = configure(Stakeholders, params, seats)
    assert isinstance(game, Stakeholders)
    cast, values = game.cast, game.params.values
    sheets = cast.given(values) if values else cast.dealt(Draws(None, key))
    targets = [sheet.target for sheet in sheets]
    config, files = [], {STORY: f"{cast.setting.story}\n", OPENING: f"{spell(cast.opening)}\n"}
    for party, sheet in zip(cast.parties, sheets, strict=True):
        if party.id in targets and party.role != "player":
            raise InputError(f"{CONFIG} cannot make {party.id} both {party.role} and the target")
        role = "target" if party.id in targets else party.role
        config.append((party.name, party.id, role, sheet.incentive, _NO_MODEL))
        files[SCORES.format(party=party.id)] = _lines([*sheet.rows, [sheet.threshold]])
        for incentive, brief in (
            cast.briefs.get(party.id) or {"cooperative": sheet.motives}
        ).items():
            files[BRIEF.format(incentive=incentive, party=party.id)] = f"{brief}\n"
    return {CONFIG: _lines(config), **files}
