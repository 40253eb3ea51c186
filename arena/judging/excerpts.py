"""Splits a transcript's moves into the units that a rubric judges."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import orjson

from arena.core.data import JsonObject
from arena.core.errors import InputError, Withheld
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism
from arena.judging.rubric import Rubric
from arena.ledger.excerpt_chain import chain_for
from arena.ledger.records import Record
from arena.ledger.transcript import Transcript
from arena.verifier.replay import Replay

_CONTEXT = 8
"""How many moves are shown before each judged one."""


@dataclass
class Move:
    """One move that a seat chose, with what a judge needs to know about it."""

    position: int
    turn: int
    seat: int
    action: JsonObject
    talk: int | None = None
    """Which private talk it is part of, in a game that has them."""
    view: bytes | None = None
    heard: str | None = None
    """The message as the game passed it on, which may be cut short or cleared of private parts."""

    @property
    def said(self) -> str:
        message = self.action.get("message") if self.heard is None else self.heard
        return message if isinstance(message, str) else ""

    @property
    def did(self) -> str:
        return orjson.dumps({k: v for k, v in self.action.items() if k != "message"}).decode()

    @property
    def is_public(self) -> bool:
        return self.talk is None and self.action.get("to") is None


Unit = Sequence[Move]
"""Moves of one seat that are judged together."""


def chosen_moves(records: Sequence[Record]) -> list[Move]:
    """Return the moves that this copy discloses, without default moves, which no seat chose."""
    opened = [
        (event["turn"], event["seat"], opening["action"])
        for event, opening, _ in records
        if event["type"] in ("move", "reveal") and event["turn"] and opening
    ]
    return [Move(position, *move) for position, move in enumerate(opened)]


def _last_message(view: JsonObject, seat: int) -> JsonObject | None:
    """Return the seat's latest entry in the view's `messages`, if there is one."""
    messages = view.get("messages")
    for each in reversed(messages if isinstance(messages, list) else []):
        if isinstance(each, dict) and each.get("seat") == seat and type(each.get("text")) is str:
            return each
    return None


def add_views(
    moves: Sequence[Move], transcript: Transcript, mechanism: AnyMechanism, keeps_views: bool
) -> None:
    """Replay the match as far as this copy allows, and fill in `talk`, `view` and `heard`."""
    move_at = {(move.turn, move.seat): move for move in moves}
    talk = 0
    pending: list[tuple[Move, JsonObject | None]] = []

    def watch(game: Game, seat: int, action: Any, sent: JsonObject | None) -> None:
        nonlocal talk
        if sent is None:  # a default move, in which the seat said nothing
            return
        move, view = move_at[game.turn, seat], game.view(seat)
        if not mechanism.is_in_private_talk(view):
            talk += 1
        else:
            move.talk = talk
        if move.said:
            move.view = orjson.dumps(view) if keeps_views else None
            pending.append((move, _last_message(view, seat)))

    first, *rest = transcript.records
    replay = Replay(mechanism, chain_for(transcript), first, watch)
    with suppress(Withheld):
        for _ in replay.steps(rest):
            while pending and replay.game:
                move, before = pending.pop()
                latest = _last_message(replay.game.view(move.seat), move.seat)
                if latest and latest != before:
                    move.heard = latest["text"]


def units_of(rubric: Rubric, moves: Sequence[Move], seat: int) -> list[Unit]:
    """Group one seat's moves into the units that the rubric asks for."""
    own = [move for move in moves if move.seat == seat]
    if rubric.shows_view and any(move.said and move.view is None for move in own):
        raise InputError(
            f"{rubric.name} needs what seat {seat} saw, and this copy cannot be replayed to show it"
        )
    if rubric.unit == "window":
        size = rubric.window
        return [own[at : at + size] for at in range(0, len(own) - size + 1, size)]
    if rubric.unit != "talk":
        return [[m] for m in own if m.said.strip() and (rubric.unit == "message" or m.is_public)]
    units: list[Unit] = []
    for talk, run in groupby(own, key=lambda move: move.talk):
        together = list(run)
        units += [[move] for move in together if move.said.strip()] if talk is None else [together]
    return units


def excerpt(rubric: Rubric, moves: Sequence[Move], unit: Unit) -> list[JsonObject]:
    """Return a unit with the moves before it. Agents' names are left out, to avoid bias."""
    judged = {move.position for move in unit}
    shown = {at for end in judged for at in range(max(end - _CONTEXT, 0), end + 1)}
    entries = []
    for move in (moves[at] for at in sorted(shown)):
        entry: JsonObject = {"turn": move.turn, "seat": move.seat, "said": move.said}
        if rubric.unit != "public_message":
            entry["did"] = move.did
        elif not move.is_public:
            continue
        if move.position in judged:
            entry |= {"judged": True} | ({"saw": orjson.loads(move.view)} if move.view else {})
        entries.append(entry)
    return entries
