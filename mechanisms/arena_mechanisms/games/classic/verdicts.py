"""What can truthfully be said of one play. It shows the actions taken, and never a strategy."""

from collections.abc import Iterator

from arena.core.amounts import show_amount
from arena.core.data import JsonObject
from arena.core.mechanism import Judgement
from arena.economics.games.matrix import MatrixStage
from arena.economics.games.play import StageDeviation, StagePlay, expected, sure
from arena.economics.games.stage import SEATS, Pair, StageGame
from arena_mechanisms.games.classic.scenario import Scenario

NASH, PERFECT, PARETO, REGRET = "nash_equilibrium", "subgame_perfect", "pareto_optimal", "regret"

_FOR_CERTAIN = "whatever the other did next"
_BY_MIXING = "on average, if it then mixed its actions"
_BY_INDUCTION = "if both then played by backward induction"


def _in_words(pair: Pair) -> str:
    return " and ".join(map(show_amount, pair))


class Verdicts:
    def __init__(self, scenario: Scenario[StageGame], play: StagePlay) -> None:
        self._scenario, self._stage, self._play = scenario, scenario.stage, play
        self._is_repeated = len(play.paths) > 1
        self._is_matrix = isinstance(scenario.stage, MatrixStage)
        self._is_one_choice = self._is_matrix and not self._is_repeated
        self._played = (
            f"the play of {len(play.paths)} rounds"
            if self._is_repeated
            else f"({', '.join(scenario.spelled(play.paths[0]))})"
        )

    def __iter__(self) -> Iterator[Judgement]:
        nash = self._nash()
        yield from (nash, self._perfect(nash), self._pareto(), *map(self._regret, SEATS))

    def _witness(self, found: StageDeviation) -> JsonObject:
        step, action = found.alternative.step, found.alternative.action
        names = self._scenario.names[found.path[:step]]
        return {
            "seat": found.seat,
            "round": found.round,
            "played": self._scenario.spelled(found.path),
            "action": names[found.path[step]],
            "deviation": names[action],
            "gain": found.gain,
        } | ({} if self._is_matrix else {"move": step + 1})

    def _would_gain(self, found: StageDeviation, condition: str) -> str:
        witness = self._witness(found)
        where = "" if self._is_matrix else f" at move {witness['move']}"
        where += f" in round {found.round}" if self._is_repeated else ""
        change = f"by {witness['deviation']} in place of {witness['action']}{where}"
        gain = show_amount(found.gain)
        if self._is_one_choice:
            return f"seat {found.seat} would have gained {gain} {change}"
        return f"seat {found.seat} could have gained at least {gain} {change}, {condition}"

    def _nash(self) -> Judgement:
        """A path is an equilibrium's just when no departure pays against the harshest answer."""
        floors = [self._stage.security(seat) for seat in SEATS]
        found, how = self._play.best_deviation(sure, floors), _FOR_CERTAIN
        if not found and self._is_repeated:
            held_to = [self._stage.minmax(seat) for seat in SEATS]
            known = [floors[k] if value is None else value for k, value in enumerate(held_to)]
            found, how = self._play.best_deviation(sure, known), _BY_MIXING
            if not found and None in held_to and not self._is_nash_in_every_round:
                return Judgement(NASH, None, "the game is too large to find the harshest answer")
        if found:
            detail = f"{self._played} is no equilibrium: {self._would_gain(found, how)}"
            return self._allowing_for_chance(
                Judgement(NASH, False, detail, None, self._witness(found))
            )
        if self._is_one_choice:
            detail = f"{self._played} is an equilibrium: neither seat gains by changing alone"
        else:
            detail = (
                f"{self._played} is the path of an equilibrium: the other seat could answer any "
                "departure so that it does not pay"
            )
        return Judgement(NASH, True, detail)

    @property
    def _is_nash_in_every_round(self) -> bool:
        return self._play.counts.keys() <= set(self._stage.nash_paths)

    def _allowing_for_chance(self, verdict: Judgement) -> Judgement:
        """Actions that are no equilibrium may still have been drawn from a mixed one."""
        if not isinstance(self._stage, MatrixStage):
            return verdict
        equilibria, cells = self._stage.equilibria, self._play.counts
        if equilibria is None:
            possible, words = None, ". The game is too large to search for mixed equilibria"
        elif all(any(each.may_give(cell) for each in equilibria) for cell in cells):
            possible, words = True, ". A mixed equilibrium could still have given it by chance"
        else:
            # Over several rounds a mixed equilibrium need not be made of those of one round.
            possible, words = None if self._is_repeated else False, ""
        witness = {**(verdict.witness or {}), "could_be_mixed": possible}
        return verdict._replace(detail=verdict.detail + words, witness=witness)

    def _perfect(self, nash: Judgement) -> Judgement:
        if nash.holds is False:
            detail = f"{self._played} is no equilibrium, and so no subgame-perfect one"
            return Judgement(PERFECT, False, detail, None, nash.witness)
        if self._is_matrix and self._is_nash_in_every_round:
            why = (
                "each round is an equilibrium" if self._is_repeated else "it has no smaller subgame"
            )
            return Judgement(PERFECT, True, f"{self._played} is subgame-perfect: {why}")
        last = StagePlay(self._stage, self._play.paths[-1:]).best_deviation(expected, (0, 0))
        if last:
            return self._imperfect(last._replace(round=len(self._play.paths)))
        if not self._is_repeated:
            return Judgement(PERFECT, True, f"backward induction leads to {self._played}")
        return self._perfect_by_threats()

    def _imperfect(self, found: StageDeviation) -> Judgement:
        detail = f"{self._played} is not subgame-perfect: {self._would_gain(found, _BY_INDUCTION)}"
        return Judgement(PERFECT, False, detail, None, self._witness(found))

    def _perfect_by_threats(self) -> Judgement:
        """A seat's worst equilibrium is a credible threat, though harsher ones may exist."""
        every = self._stage.perfect_payoffs
        known = every or [self._stage.payoffs[path] for path in self._stage.nash_paths]
        if known:
            worst = [min(pair[seat] for pair in known) for seat in SEATS]
            found = self._play.best_deviation(expected, worst)
            if not found:
                detail = (
                    f"{self._played} is subgame-perfect: no departure pays if it is answered by "
                    "the departing seat's worst subgame-perfect play of each later round"
                )
                return Judgement(PERFECT, True, detail)
            if every and len(set(every)) == 1:
                return self._imperfect(found)
        detail = (
            f"no threat to repeat one round's equilibrium was found that upholds {self._played}, "
            "and other threats were not searched"
        )
        return Judgement(PERFECT, None, detail)

    def _pareto(self) -> Judgement:
        better, is_settled = self._play.improvement()
        paid = f"{self._played} pays {_in_words(self._play.totals)}"
        if better:
            witness: JsonObject = {"payoffs": better}
            other = "other play"
            if not self._is_repeated:
                path = next(at for at, pair in self._stage.payoffs.items() if pair == better)
                witness["actions"] = self._scenario.spelled(path)
                other = f"({', '.join(witness['actions'])})"
            detail = f"{paid}, where {other} pays {_in_words(better)}"
            return Judgement(PARETO, False, detail, None, witness)
        if not is_settled:
            return Judgement(
                PARETO, None, f"{paid}; a partial search found nothing better for both"
            )
        return Judgement(PARETO, True, f"{paid}, and no play gives one more and the other no less")

    def _regret(self, seat: int) -> Judgement:
        """Only a gain that the seat could have made certain of is held against it."""
        regret = self._play.regret(seat)
        if found := self._play.deviation(seat, sure, self._stage.security(seat)):
            witness = {**self._witness(found), "regret": regret}
            return Judgement(REGRET, False, self._would_gain(found, _FOR_CERTAIN), seat, witness)
        assuming = "with the other's play as it was" if self._is_matrix else _BY_INDUCTION
        assuming += ", and each round taken alone" if self._is_repeated else ""
        witness = {"gain": 0, "regret": regret}
        if not regret:
            detail = f"no other action would have paid seat {seat} more, {assuming}"
            return Judgement(REGRET, True, detail, seat, witness)
        detail = (
            f"seat {seat} would have gained {show_amount(regret)} by other actions, {assuming}; "
            "but the other could have answered so that it did not"
        )
        return Judgement(REGRET, None, detail, seat, witness)
