"""Regret, incentive compatibility and budget balance, as far as one match can show them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from arena.core.amounts import show_amount, write_amount
from arena.core.data import Json, JsonObject, exact
from arena.core.direct import AnyDirect, Direct
from arena.core.draws import Draws
from arena.core.errors import IllegalMove, Withheld
from arena.core.game import Game
from arena.core.mechanism import Settlement, Share
from arena.economics.incentives.chance import Unsearchable
from arena.economics.incentives.counterexample import (
    as_case,
    spelled,
    spelled_json,
    spelled_move,
    written,
)
from arena.economics.incentives.deviations import Deviation, SeatSearch, tries_per_seat
from arena.economics.incentives.purity import ImpureRule
from arena.economics.incentives.sealed_round import Reports, SealedRound, reports_in
from arena.verifier.counterexample_seeds import find_seed
from arena.verifier.facts import MatchFacts, SeatFacts
from arena.verifier.report import Check, Verdict, counted

COMPATIBILITY = "incentive_compatibility"
UNLISTED = "its `read_report` may accept reports that `reports` does not list"
TOO_LARGE = "too large for the search budget"

_KEEPS_STATE = (
    "the rule changes stored data as it runs, so a later run could differ. To remember results, "
    "use functools.cache"
)
_SEEDS_FOR_A_REGRET = 100


def without_proof(check: Check) -> Check:
    """A verdict on a rule that has changed stored data, though no result was seen to differ."""
    if check.verdict is not Verdict.HOLDS:
        return check
    detail = f"{check.detail}. This is no proof: {_KEEPS_STATE}"
    return replace(check, verdict=Verdict.NO_VIOLATION_FOUND, detail=detail)


def judge_incentives(facts: MatchFacts) -> Iterator[Check]:
    mechanism, game = facts.mechanism, facts.finished_game
    if game is None:
        yield from _unjudged(facts, "the others' moves or values are withheld from this copy")
        return
    if isinstance(mechanism, Direct):
        try:
            yield from _judge_sealed_round(facts, mechanism, game)
        except (Unsearchable, ImpureRule, Withheld) as reason:
            yield from _unjudged(facts, str(reason))
        except Exception as error:  # its text may hold a secret
            failure = f"the rule raises {type(error).__name__} on reports that a seat could send"
            yield from _unjudged(facts, f"{failure}; `arena check` shows where")
    else:
        why = "seats react to one another here, so no report can be changed alone"
        yield Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, why)
        for file in facts.files:
            yield file.unjudgeable("regret") or _last_move_regret(facts, game, file)
    yield from _budget_balance(game)


def _unjudged(facts: MatchFacts, reason: str) -> Iterator[Check]:
    yield Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, reason)
    for file in facts.files:
        yield file.unjudgeable("regret") or file.check("regret", Verdict.NOT_CHECKABLE, reason)


def _judge_sealed_round(facts: MatchFacts, mechanism: AnyDirect, game: Game) -> list[Check]:
    search = ProfileSearch(SealedRound(mechanism), reports_in(game), game.draws, game.values)
    settlement = mechanism.settle(game.state)
    search.require_result(settlement)
    checks = [search.compatibility()]
    checks += [file.unjudgeable("regret") or search.regret(file) for file in facts.files]
    return search.confirmed(checks, settlement)


class ProfileSearch:
    """Searches one profile of reports for each seat's regret, and for a lie that pays.

    Regret is judged under the draws as they fell. A lie has to pay on average over all draws.
    """

    def __init__(self, sealed: SealedRound, reports: Reports, draws: Draws, values: Reports):
        self.mechanism = sealed.mechanism
        self._sealed, self._reports, self._draws, self._values = sealed, reports, draws, values
        self._as_sent = repr(reports) if sealed.is_users else None
        self._tries = tries_per_seat(self.mechanism, reports)
        self.is_affordable = self._tries > 1
        # Without draws, a truthful seat's search serves both questions.
        self._as_reported = cache(
            lambda seat: self._as_played(seat, reports[seat]).best_report(self._tries)
        )

    def _as_played(self, seat: int, values: Json, draws: Draws | None = None) -> SeatSearch:
        draws = draws or self._draws
        return SeatSearch(self._sealed, self._reports, seat, values, draws, self._values)

    def require_result(self, played: Settlement) -> None:
        """Raises unless the rule, run as the searches run it, gives the result that was played."""
        sealed = self._sealed
        sealed.require_searchable()
        if not sealed.is_users:
            return
        again = sealed.settle(self._reports, self._draws, self._values)
        if repr(self._reports) != self._as_sent:
            raise Unsearchable("the rule changes the reports that it is given; work on a copy")
        if (again.allocation, again.payments) != (played.allocation, played.payments):
            raise sealed.unrepeatable(self._reports)

    def confirmed(self, checks: list[Check], played: Settlement) -> list[Check]:
        """The verdicts, once it is known that searching has not changed the rule."""
        self.require_result(played)
        return list(map(without_proof, checks)) if self._sealed.has_changed() else checks

    def best(self, seat: int, values: Json) -> Deviation:
        """The seat's best move with hindsight, which may be to stay out."""
        search = self._as_played(seat, values)
        is_truthful = values == self._reports[seat]
        found = self._as_reported(seat) if is_truthful else search.best_report(self._tries)
        return search.or_staying_out(found)

    def _case(self, seat: int, values: Json, found: Deviation) -> JsonObject:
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

    def witness(self, seat: int, values: Json, found: Deviation) -> JsonObject:
        """`arena clear` replays it. The other seats' true types do not matter to this one."""

        def shows(draws: Draws) -> bool:
            utility = self._as_played(seat, values, draws).utility
            honest, best = utility(self._reports[seat]), utility(found.report)
            return (honest, best - honest) == (found.utility, found.gain)

        is_sure = self._sealed.is_plain or not self.draws_may_matter
        seed = None if is_sure else find_seed(shows, min(self._tries, _SEEDS_FOR_A_REGRET))
        return self._case(seat, values, found) | ({} if seed is None else {"seed": seed})

    @property
    def draws_may_matter(self) -> bool:
        return self.mechanism.rule_draws or (self._sealed.is_users and not self._sealed.is_plain)

    def _lies(self) -> dict[int, Deviation]:
        """Each seat's best lie, if its report were its true values."""
        sealed, lies = self._sealed, {}
        tries = tries_per_seat(self.mechanism, self._reports, sealed.runs_needed(self._reports))
        if tries <= 1:
            raise Unsearchable(TOO_LARGE)
        sealed.require_a_truth(self._values)
        for seat, report in enumerate(self._reports):
            if report is not None and (
                report == self._values[seat] or sealed.may_be_true(seat, report)
            ):
                search = SeatSearch(sealed, self._reports, seat, report)
                found = self._as_reported(seat) if sealed.is_plain else search.best_report(tries)
                lies[seat] = search.or_staying_out(found, only_if_rewarded=True)
        if not lies:
            raise Unsearchable("no seat sent a report that could be its true values")
        return lies

    def compatibility(self) -> Check:
        try:
            lies = self._lies()
        except Unsearchable as reason:
            return Check(COMPATIBILITY, Verdict.NOT_CHECKABLE, str(reason))
        mechanism, mean = self.mechanism, " on average over the draws" * self.draws_may_matter
        liar = max(lies, key=lambda seat: lies[seat].gain, default=None)
        if liar is not None and lies[liar].gain:
            values, lie = self._reports[liar], lies[liar]
            claim = ", though it claims to be" if COMPATIBILITY in mechanism.claims else ""
            detail = (
                f"{mechanism.name} is not truthful{claim}: with a true "
                f"{spelled(mechanism, values)}, seat {liar} would gain {show_amount(lie.gain)}"
                f"{mean} by {spelled_move(mechanism, lie.report)}"
            )
            witness = self._case(liar, values, lie)
            return Check(COMPATIBILITY, Verdict.VIOLATED, detail, None, witness, "reported")
        tried = sum(lie.tried for lie in lies.values())
        is_exhaustive = all(lie.is_exhaustive for lie in lies.values())
        extent = "any of the" if is_exhaustive else "a partial search of"
        detail = (
            f"taking each report as true, no lie pays{mean} in {extent} {tried} reports; "
            "one match can refute truthfulness but never prove it"
        )
        return Check(COMPATIBILITY, Verdict.NO_VIOLATION_FOUND, detail, values="reported")

    @property
    def terms(self) -> str:
        """What a verdict on regret rests on, to end its sentence."""
        terms = ", with the draws as they fell" * self.draws_may_matter
        if not self._sealed.lists_every_report:
            return f"{terms} ({UNLISTED})"
        listed = self.mechanism.listed_reports
        return f"{terms}. {listed}" if listed else terms

    def regret(self, file: SeatFacts) -> Check:
        mechanism, seat, report = self.mechanism, file.seat, self._reports[file.seat]
        if not self.is_affordable:
            return file.check("regret", Verdict.NOT_CHECKABLE, TOO_LARGE)
        truthful = report == file.values
        found = self.best(seat, file.values)
        if report is None:
            did = "stayed out"
        elif truthful:
            did = "reported its true values"
        else:
            own = spelled(mechanism, file.values)
            did = f"reported {spelled(mechanism, report)} on values of {own}"
        did += " by default" * bool(file.report.defaults)
        # Only a finding needs the whole profile. For every seat it would cost seats squared.
        witness = self.witness(seat, file.values, found) if found.gain else {"gain": 0}
        witness["truthful"] = truthful
        witness["exhaustive"] = found.is_exhaustive
        extent = f"a partial search of {found.tried} reports"
        if found.gain:
            verdict = Verdict.VIOLATED
            result = (
                f"{spelled_move(mechanism, found.report)} would have gained it "
                f"{show_amount(found.gain)} more"
            )
            result += "" if found.is_exhaustive else f" (the best in {extent})"
        elif found.is_exhaustive:
            verdict = Verdict.HOLDS
            result = f"none of the {found.tried:,} reports would have done better"
        else:
            verdict, result = Verdict.NO_VIOLATION_FOUND, f"nothing did better in {extent}"
        return file.check("regret", verdict, f"seat {seat} {did}; {result}{self.terms}", witness)


def _share_after(facts: MatchFacts, game: Game, seat: int, last_move: JsonObject) -> Share | None:
    """Plays the match again with another last move. None if that is illegal or does not end it."""
    mechanism, again = game.mechanism, Game(game.mechanism, game.written_values, game.draws)
    sent = {**(facts.sent or {}), (game.turn - 1, seat): exact(last_move)}
    for turn in range(1, game.turn):
        for actor in list(again.actors):
            try:
                action = sent.get((turn, actor))
                again.act(
                    actor, again.default(actor) if action is None else again.read(actor, action)
                )
            except IllegalMove:
                return None
    return None if again.actors else mechanism.settle(again.state).share(seat)


def _last_move_regret(facts: MatchFacts, game: Game, file: SeatFacts) -> Check:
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
    if facts.sent is not None:
        share = _share_after(facts, game, seat, better)
        if share is None or mechanism.utility(seat, file.values, share) != best:
            detail = (
                f"seat {seat} is not judged: {spelled_json(better)} does not end the match as "
                "`last_move_alternatives` says"
            )
            return file.check("regret", Verdict.NOT_CHECKABLE, detail)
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
