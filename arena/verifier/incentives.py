"""Regret, incentive compatibility and budget balance, as far as one match can show them."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from arena.core.amounts import show_amount, write_amount
from arena.core.data import Json, JsonObject
from arena.core.direct import AnyDirect, Direct
from arena.core.errors import Withheld
from arena.core.game import Game
from arena.economics.deviations import Deviation, best_deviation, tries_per_seat
from arena.economics.flaws import as_case, spelled, spelled_json, written
from arena.verifier.dossier import Dossier, SeatFile
from arena.verifier.report import Check, Verdict, counted

COMPATIBILITY = "incentive_compatibility"


def judge_incentives(dossier: Dossier) -> Iterator[Check]:
    mechanism, game = dossier.mechanism, dossier.finished_game
    if game is None:
        reason = "the others' moves or values are withheld from this copy"
        yield Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, reason)
        for file in dossier.files:
            yield file.unjudgeable("regret") or file.check("regret", Verdict.NOT_CHECKABLE, reason)
        return
    if isinstance(mechanism, Direct):
        search = SealedRound(mechanism, game.state.reports)
        yield search.compatibility()
        for file in dossier.files:
            yield file.unjudgeable("regret") or search.regret(file)
    else:
        reason = "seats react to one another here, so no report can be changed alone"
        yield Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, reason)
        for file in dossier.files:
            yield file.unjudgeable("regret") or _last_move_regret(game, file)
    yield from _budget_balance(game)


class SealedRound:
    """Searches one profile of reports. A truthful seat's search serves both questions."""

    def __init__(self, mechanism: AnyDirect, reports: Sequence[Json]) -> None:
        self.mechanism, self._reports = mechanism, reports
        self._tries = tries_per_seat(mechanism, reports)
        self.is_affordable = self._tries > 1
        self._lie = cache(lambda seat: self._search(seat, reports[seat]))
        self._spelled = partial(spelled, mechanism)

    def _search(self, seat: int, values: Json) -> Deviation:
        return best_deviation(self.mechanism, self._reports, seat, values, self._tries)

    def best(self, seat: int, values: Json) -> Deviation:
        return self._lie(seat) if values == self._reports[seat] else self._search(seat, values)

    def witness(self, seat: int, values: Json, found: Deviation) -> JsonObject:
        """`arena clear` replays it. The other seats' true types do not matter to this one."""
        case = as_case(self.mechanism, self._reports)
        true_types = [*case["reports"]]
        true_types[seat] = self.mechanism.write_report(values)
        return {
            **case,
            "true_types": true_types,
            "seat": seat,
            "deviation": written(self.mechanism, found.report),
            "utility": write_amount(found.utility),
            "gain": write_amount(found.gain),
        }

    def compatibility(self) -> Check:
        if not self.is_affordable:
            return Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, "too large for the search budget")
        seats = [seat for seat, report in enumerate(self._reports) if report is not None]
        lies = {seat: self._lie(seat) for seat in seats}
        liar = max(lies, key=lambda seat: lies[seat].gain, default=None)
        if liar is not None and lies[liar].gain:
            values, lie = self._reports[liar], lies[liar]
            claim = ", though it claims to be" if COMPATIBILITY in self.mechanism.claims else ""
            detail = (
                f"{self.mechanism.name} is not truthful{claim}: with a true "
                f"{self._spelled(values)}, seat {liar} would gain {show_amount(lie.gain)} "
                f"by reporting {self._spelled(lie.report)}"
            )
            witness = self.witness(liar, values, lie)
            return Check(COMPATIBILITY, Verdict.VIOLATED, detail, None, witness, "reported")
        tried = sum(lie.tried for lie in lies.values())
        extent = (
            "any of the"
            if all(lie.is_exhaustive for lie in lies.values())
            else "a partial search of"
        )
        detail = (
            f"taking each report as true, no lie pays in {extent} {tried} reports; "
            "one match can refute truthfulness but never prove it"
        )
        return Check(COMPATIBILITY, Verdict.NO_VIOLATION_FOUND, detail, values="reported")

    def regret(self, file: SeatFile) -> Check:
        seat, report = file.seat, self._reports[file.seat]
        if not self.is_affordable:
            return file.check("regret", Verdict.NOT_CHECKABLE, "too large for the search budget")
        truthful = report == file.values
        found = self.best(seat, file.values)
        if report is None:
            did = "stayed out" + (" by default" if file.report.defaults else "")
        elif truthful:
            did = "reported its true values"
        else:
            did = f"reported {self._spelled(report)} on values of {self._spelled(file.values)}"
        # Only a finding needs the whole profile. For every seat it would cost seats squared.
        witness = self.witness(seat, file.values, found) if found.gain else {"gain": 0}
        witness["truthful"] = truthful
        extent = f"a partial search of {found.tried} reports"
        if found.gain:
            detail = (
                f"seat {seat} {did}; reporting {self._spelled(found.report)} "
                f"would have gained it {show_amount(found.gain)} more"
            )
            detail += "" if found.is_exhaustive else f" (the best in {extent})"
            return file.check("regret", Verdict.VIOLATED, detail, witness)
        if found.is_exhaustive:
            detail = f"seat {seat} {did}; none of the {found.size:,} reports would have done better"
            return file.check("regret", Verdict.HOLDS, detail, witness)
        detail = f"seat {seat} {did}; nothing did better in {extent}"
        return file.check("regret", Verdict.NO_VIOLATION_FOUND, detail, witness)


def _last_move_regret(game: Game, file: SeatFile) -> Check:
    """Only the last move can be changed without asking how the others would have answered."""
    mechanism, seat, turn = game.mechanism, file.seat, game.turn - 1
    assert file.share is not None
    try:
        reached = [
            (mechanism.utility(seat, file.values, share), action)
            for action, share in mechanism.last_move_alternatives(game.state, seat, game.draws)
        ]
    except Withheld as gap:
        return file.check("regret", Verdict.NOT_CHECKABLE, f"seat {seat} is not judged: {gap}")
    if not reached:
        detail = (
            f"this game weighs no last move of seat {seat}, and earlier ones would draw replies"
        )
        return file.check("regret", Verdict.NOT_CHECKABLE, detail)
    best, better = max(reached, key=lambda option: option[0])
    utility = mechanism.utility(seat, file.values, file.share)
    if best <= utility:
        detail = (
            f"none of {counted(len(reached), 'ending move')} beats seat {seat}'s in the last turn; "
            "earlier moves are not judged, since others would have reacted"
        )
        return file.check("regret", Verdict.NO_VIOLATION_FOUND, detail)
    played = file.last_action if file.last_turn == turn else None
    detail = (
        f"in the last turn, {spelled_json(better)} would have gained seat {seat} "
        f"{show_amount(best - utility)} more than {'its move' if played else 'the default move'}"
    )
    witness = {
        "turn": turn,
        "action": played,
        "deviation": better,
        "utility": write_amount(utility),
        "gain": write_amount(best - utility),
    }
    return file.check("regret", Verdict.VIOLATED, detail, witness)


def _budget_balance(game: Game) -> Iterator[Check]:
    payments = game.mechanism.settle(game.state).payments
    if payments is None:
        return
    total = sum(payments)
    if total >= 0:
        detail = f"the mechanism takes in {show_amount(total)}, and needs no subsidy"
        yield Check("budget_balance", Verdict.HOLDS, detail)
    else:
        detail = f"the mechanism pays out {show_amount(-total)} more than it takes in"
        witness = {"payments": [write_amount(payment) for payment in payments]}
        yield Check("budget_balance", Verdict.VIOLATED, detail, witness=witness)
