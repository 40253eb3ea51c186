"""Individual rationality: did a seat end below its outside option, or risk it, and whose fault?"""

from typing import Literal

from arena.core.amounts import Amount, show_amount, write_amount
from arena.core.direct import Direct
from arena.core.mechanism import Mechanism
from arena.economics.sealed_round import honest_utility
from arena.verifier.dossier import Dossier, SeatFile
from arena.verifier.report import Check, Verdict, counted

NAME = "individual_rationality"

Fault = Literal["seat", "default", "ordinary_risk", "mechanism", "undecided", "unknown"]

_BLAME: dict[Fault, str] = {
    "seat": "through its own report: the truth would have lost nothing",
    "default": "after a default move, which was not its choice",
    "ordinary_risk": "through a risk that is an ordinary part of this game",
    "mechanism": "through no fault of its own: the mechanism is to blame",
    "undecided": "but these rules cannot be run again to show whose fault that is",
    "unknown": "by the arena's word; this copy cannot be replayed to show why, so ask an auditor",
}


def judge_rationality(dossier: Dossier, file: SeatFile) -> Check:
    if verdict := file.unjudgeable(NAME):
        return verdict
    assert file.share is not None
    mechanism, seat = dossier.mechanism, file.seat
    utility = mechanism.utility(seat, file.values, file.share)
    outside = mechanism.outside_option(seat, file.values, file.share)
    loss = max(outside - utility, 0)
    if not loss and not file.risky_moves:
        return _clean(dossier, file, utility, outside)
    fault = _whose_fault(dossier, file, outside) if loss else "seat"
    witness = {
        "utility": write_amount(utility),
        "outside_option": write_amount(outside),
        "loss": write_amount(loss),
        "fault": fault,
        "moves": [
            {"turn": turn, "action": action, "exposure": write_amount(risk.exposure)}
            for turn, action, risk in file.risky_moves
        ],
    }
    return file.check(NAME, Verdict.VIOLATED, _who_lost_what(file, loss, fault), witness)


def _clean(dossier: Dossier, file: SeatFile, utility: Amount, outside: Amount) -> Check:
    detail = (
        f"seat {file.seat} got {show_amount(utility)}, "
        f"against an outside option of {show_amount(outside)}"
    )
    if type(dossier.mechanism).risk is Mechanism.risk:
        detail += "; the game judges no single move"
    elif file.moves_judged:
        detail += f", and risked no loss in {counted(file.moves_judged, 'move')}"
    if dossier.finished_game is None:
        detail += "; that result is the arena's word, as this copy cannot be replayed"
        if file.moves_judged < file.report.moves:
            detail += (
                f", which leaves {file.report.moves - file.moves_judged} of its moves unjudged"
            )
        return file.check(NAME, Verdict.NO_VIOLATION_FOUND, detail)
    return file.check(NAME, Verdict.HOLDS, detail)


def _whose_fault(dossier: Dossier, file: SeatFile, outside: Amount) -> Fault:
    mechanism, game = dossier.mechanism, dossier.finished_game
    if game is None and not file.risky_moves:
        return "unknown"
    if mechanism.losses_are_ordinary and not (file.risky_moves or file.report.defaults):
        return "ordinary_risk"
    if isinstance(mechanism, Direct) and game and not mechanism.losses_are_ordinary:
        honest = honest_utility(game, file.seat, file.values)
        if honest is None:
            return "default" if file.report.defaults else "undecided"
        if honest < outside:
            return "mechanism"
        return "default" if file.report.defaults else "seat"
    if file.risky_moves:
        return "seat"
    return "default" if file.report.defaults else "mechanism"


def _who_lost_what(file: SeatFile, loss: Amount, fault: Fault) -> str:
    seat, moves = f"seat {file.seat}", file.risky_moves
    if not moves or fault != "seat":
        return f"{seat} lost {show_amount(loss)} {_BLAME[fault]}"
    worst = max(moves, key=lambda move: move.risk.exposure)
    exposure = show_amount(worst.risk.exposure)
    if len(moves) == 1:
        result = f"lost {show_amount(loss)}" if loss else f"could have lost {exposure}"
        return f"{seat} {worst.risk.words}, and {result}"
    result = f"lost {show_amount(loss)} in all" if loss else "ended with no loss"
    return (
        f"{seat} risked a loss in {len(moves)} moves, and {result}; "
        f"at worst it {worst.risk.words} in turn {worst.turn}, which could have lost {exposure}"
    )
