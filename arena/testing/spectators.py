"""Checks that a mechanism's display shows spectators nothing that some seat does not know.

A play is compared with others that differ from it in one kind of secret. For as long as any seat
cannot tell the two apart, spectators must not either.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import orjson

from arena.core.data import Json, JsonObject, exact
from arena.core.display import Actions, AnyDisplay, Display
from arena.core.draws import Stream
from arena.core.errors import IllegalMove, InputError
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism, configure
from arena.core.schemas import sample
from arena.testing.rollout import (
    FIRST_TURNS,
    ConformanceError,
    RandomRollout,
    Script,
    draws_for,
    expecting,
    is_legal,
    shown,
    take_turn,
)

_SEATS_COMPARED = 3
_TURNS_SEARCHED = 200
_PROBES_OF_A_FORM = 2
_SAMPLES = 4
_MARK = re.compile(rb"w[0-9]+x[0-9]+x[0-9]+w")


class _Moment(NamedTuple):
    views: dict[int, bytes]
    public: bytes


def _public(display: AnyDisplay, game: Game, actions: Actions, round_number: int | None) -> bytes:
    with expecting("a display must give JSON"):
        moves = display.public_moves(game.state, actions) if actions else {}
        parts = list(display.public_picture(game.state, actions))
        told = [list(moves.items()), parts, round_number if moves or parts else None]
        return orjson.dumps(told)


def _moments(game: Game, script: Script, seats: Collection[int]) -> Iterator[_Moment]:
    """Yield what seats and spectators see at the start, and after each turn but the last."""
    display, round_number = game.mechanism.display(), None
    actions: Actions = {}
    for turn in (*script, None):
        if not game.actors:
            return
        public = _public(display, game, actions, round_number)
        yield _Moment({seat: shown(game, seat) for seat in seats}, public)
        if turn is None or list(turn) != list(game.actors):
            return
        round_number = display.round(game.state)
        try:
            actions = take_turn(game, turn)
        except IllegalMove:
            return


def _compare(
    rollout: RandomRollout, game: Game, script: Script, seats: Collection[int], difference: str
) -> None:
    ours = _moments(rollout.begin(), rollout.script[: len(script)], seats)
    for one, another in zip(ours, _moments(game, script, seats), strict=False):
        seats = [seat for seat in seats if one.views[seat] == another.views[seat]]
        if not seats:
            return
        if one.public != another.public:
            raise ConformanceError(
                f"what spectators get depends on {difference}, which seat {seats[0]} cannot see: "
                f"{one.public!r:.300} against {another.public!r:.300}"
            )


def _without_secret_parameters(mechanism: AnyMechanism) -> AnyMechanism:
    params = mechanism.params
    public = params.model_dump(exclude=params.secret_names(), exclude_unset=True)
    return configure(type(mechanism), exact(public), mechanism.seats)


def _with_one_part_changed(game: Game, seat: int, action: JsonObject) -> Iterator[JsonObject]:
    mechanism, stream = game.mechanism, Stream(b"spectators", f"{game.turn}/{seat}")
    schema = mechanism.action_schema(seat, mechanism.view(game.state, seat))
    others = [exact(sample(schema, stream)) for _ in range(_SAMPLES)]
    for key in dict.fromkeys(key for each in (action, *others) for key in each):
        parts = [*(other[key] for other in others if key in other), "other words"]
        changed = ({**action, key: part} for part in parts if part != action.get(key))
        yield from islice((each for each in changed if is_legal(game, seat, each)), 1)


def _other_moves(rollout: RandomRollout) -> Iterator[tuple[Collection[int], Script]]:
    """Yield plays in which some move differs, each with the seats whose moves differ."""
    game, probes = rollout.begin(), Counter[object]()
    for index, actions in enumerate(rollout.script[:_TURNS_SEARCHED]):
        seat, action = [*actions.items()][index % len(actions)]
        probes[form := (*action, str(action.get("type")))] += 1
        if probes[form] <= _PROBES_OF_A_FORM:
            for changed in _with_one_part_changed(game, seat, action):
                yield [seat], [*rollout.script[:index], {**actions, seat: changed}]
            for other in [other for other, sent in actions.items() if sent != action][:1]:
                swapped = {seat: actions[other], other: action}
                yield swapped, [*rollout.script[:index], {**actions, **swapped}]
        take_turn(game, actions)


def _marked(game: Game, seat: int, action: JsonObject) -> tuple[JsonObject, list[bytes]]:
    """Put a unique word in each free-text member of an action. Return it and those words."""
    marks: list[bytes] = []
    for key in [key for key, part in action.items() if isinstance(part, str)]:
        mark = f"w{game.turn}x{seat}x{len(marks)}w"
        if is_legal(game, seat, {**action, key: mark}):
            action = {**action, key: mark}
            marks.append(mark.encode())
    return action, marks


def _words_reach_seats_first(rollout: RandomRollout, seats: Collection[int]) -> None:
    """Check, in every turn, that spectators get no words before every seat does."""
    game, script, marks = rollout.begin(), list[dict[int, JsonObject]](), []
    for actions in rollout.script[:_TURNS_SEARCHED]:
        if list(actions) != list(game.actors):
            break
        marked = {seat: _marked(game, seat, action) for seat, action in actions.items()}
        script.append({seat: action for seat, (action, _) in marked.items()})
        if not all(is_legal(game, seat, action) for seat, action in script[-1].items()):
            break
        marks += [(seat, mark) for seat, (_, made) in marked.items() for mark in made]
        take_turn(game, script[-1])
    unheard = {seat: {mark for by, mark in marks if by != seat} for seat in seats}
    for moment in _moments(rollout.begin(), script, seats) if marks else ():
        for seat in seats:
            unheard[seat] -= set(_MARK.findall(moment.views[seat]))
            if unheard[seat].intersection(_MARK.findall(moment.public)):
                raise ConformanceError(
                    f"spectators get words before seat {seat} does: {moment.public!r:.300}"
                )


def spectators_learn_no_secret(rollout: RandomRollout, other_values: Sequence[Json]) -> None:
    mechanism, draws, script = (
        rollout.mechanism,
        draws_for(rollout.seed),
        rollout.script[:FIRST_TURNS],
    )
    display, seats = type(mechanism.display()), range(min(mechanism.seats, _SEATS_COMPARED))
    has_moves = display.public_moves is not Display.public_moves
    if not has_moves and display.public_picture is Display.public_picture:
        return
    for seat in seats:
        values = [
            own if index == seat or other is None else other
            for index, (own, other) in enumerate(zip(rollout.values, other_values, strict=True))
        ]
        _compare(rollout, Game(mechanism, values, draws), script, [seat], "another seat's values")
    redrawn = replace(draws, private_key=draws_for(rollout.seed + 1).private_key)
    _compare(rollout, Game(mechanism, rollout.values, redrawn), script, seats, "private draws")
    with suppress(InputError):  # its other parameters or its values may need the secret ones
        plain = Game(_without_secret_parameters(mechanism), rollout.values, draws)
        _compare(rollout, plain, script, seats, "secret parameters")
    for movers, changed in _other_moves(rollout):
        others = [seat for seat in seats if seat not in movers]
        _compare(rollout, rollout.begin(), changed, others, f"a part of seat {min(movers)}'s move")
    _words_reach_seats_first(rollout, seats)


def pictures_change_nothing(rollout: RandomRollout) -> None:
    """Check that every picture can be drawn, and that drawing changes no outcome."""
    game = rollout.begin()
    _draw(rollout, game)
    if game.outcome() != rollout.outcome:
        raise ConformanceError("drawing a picture changes the match")
    if rollout.mechanism.allows_own_values:
        _draw(
            rollout, Game(rollout.mechanism, [None, *rollout.values[1:]], draws_for(rollout.seed))
        )


def _draw(rollout: RandomRollout, game: Game) -> None:
    display = rollout.mechanism.display()
    with expecting("a display must give JSON"):
        orjson.dumps(list(display.picture(game.state, {}, game.values)))
        for turn in rollout.script:
            if game.turn <= FIRST_TURNS:
                seat = game.actors[0]
                view = exact(game.shared_view(seat))
                orjson.dumps(list(rollout.mechanism.display().seat_picture(seat, view)))
            actions = take_turn(game, turn)
            orjson.dumps(list(display.picture(game.state, actions, game.values)))
