"""Searches a game that is too large for a tree. It can refute a strategy, and never proves one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from arena.core.amounts import Amount
from arena.core.data import Json, JsonObject, exact
from arena.core.draws import Draws, Stream
from arena.core.game import Game
from arena.core.mechanism import AnyMechanism
from arena.economics.incentives.chance import Path, ScriptedDraws, Unsearchable, chance_of
from arena.economics.strategies.deviations import ActionSampler, in_turn, other_values
from arena.economics.strategies.plays import (
    BALANCED,
    BAYESIAN,
    DOMINANT,
    EX_POST,
    OBVIOUS,
    RATIONAL,
    Play,
    Refutation,
)
from arena.economics.strategies.simulation import (
    Budget,
    Deviation,
    OutOfBudget,
    Player,
    Run,
    Strategy,
    Trial,
)
from arena.economics.trees.information import encode, turn_shown

_MOST_DEALS = 400
_MOST_OUTCOMES = 400
_DEVIATIONS_IN_A_TRIAL = 12
_ERRATIC_TRIALS = 4
_MOVES_COMPARED = 4
"""Obvious dominance is tested at a seat's first few moves, where plays are most often alike."""


class StrategySearch:
    """Tries deviations in sampled deals, against rivals that follow the strategy and that do not.

    Args:
        mechanism: The rules.
        strategy: The strategy that is tested.
        draws_for: Gives the draws of a match with a seed.
        messages: The texts that may be said.
        units: The budget, in units of `Mechanism.move_cost`.
    """

    def __init__(
        self,
        mechanism: AnyMechanism,
        strategy: Strategy,
        draws_for: Callable[[int], Draws],
        messages: Sequence[str],
        units: int,
    ) -> None:
        self._mechanism, self._strategy, self._draws_for = mechanism, strategy, draws_for
        self._budget, self._units = Budget(mechanism, units), units
        self._sampler, self._by = ActionSampler(messages), Stream(b"", "strategy search")
        self._averaged: list[Deviation] = []
        self.found: dict[str, Refutation] = {}
        """A refutation of each property for which one was found."""
        self.deals = self.deviations = self.unsettled = 0
        self.can_average = True
        """Whether the deals and draws are few enough to average over, as Bayes-Nash needs."""
        self.has_money = False
        self.failure: tuple[int, str] | None = None
        """A seat to which the strategy gave no legal action, and the cause."""

    @property
    def has_talk(self) -> bool:
        """Whether some seat could have talked."""
        return self._sampler.has_talk

    def _values(self, seed: int) -> list[Json]:
        self._budget.spend(copies=1)
        mechanism = self._mechanism
        values: list[Json] = exact(mechanism.params.values or mechanism.deal(self._draws_for(seed)))
        return values

    def run(self, progress: Callable[[str], None] | None = None) -> None:
        """Search until the budget is used, and leave what was found in `found`."""
        with suppress(OutOfBudget):
            for seed in range(_MOST_DEALS):
                if progress:
                    progress(f"{self.deviations:,} deviations in {seed:,} deals")
                self._search_deal(seed, seed % self._mechanism.seats)
        self._budget.left = self._units // 4
        with suppress(OutOfBudget):
            self._average_over_deals()

    def _search_deal(self, seed: int, seat: int) -> None:
        values, strategy = self._values(seed), self._strategy
        pretences = [self._values(seed + step) for step in (_MOST_DEALS, 2 * _MOST_DEALS)]
        rivals = [strategy, _pretending(strategy, pretences[0])]
        rivals += [self._erratic(f"{seed}/{number}") for number in range(_ERRATIC_TRIALS)]
        cases = _ObviousCases(self._mechanism, seat, self._draws_for(seed))
        for rival in rivals:
            strategies = [strategy if each == seat else rival for each in range(len(values))]
            draws = self._draws_for(seed)
            trial = Trial(self._mechanism, values, draws, strategies, self._budget, _MOST_OUTCOMES)
            self._note_ending(trial, trial.usual, seat, seed, cases, follows=True)
            if seat in trial.refused:
                self.failure = seat, trial.refused[seat]
            self.deals += rival is strategy
            lies = [*(each[seat] for each in pretences), *values]
            for deviation in islice(self._deviations(trial, seat, lies), _DEVIATIONS_IN_A_TRIAL):
                deviating = trial.deviating(deviation)
                self.deviations += 1
                self._note_ending(trial, deviating, seat, seed, cases, follows=False)
                self._note_gain(trial, deviation, deviating, seed, rival is strategy)
            self.unsettled += trial.unsettled

    def _deviations(self, trial: Trial, seat: int, lies: list[Json]) -> Iterator[Deviation]:
        last = len(trial.usual.moves[seat]) - 1
        indexes = [last, 0, self._by.integer(0, last), max(last - 1, 0)] if last >= 0 else []
        changes = [
            self._sampler.other_moves(trial, seat, at, self._by) for at in sorted({*indexes})
        ]
        return in_turn(*changes, other_values(trial, seat, lies))

    def _erratic(self, key: str) -> Strategy:
        """Return a pure strategy whose moves look random, but depend only on what a seat sees."""

        def player(seat: int, _: Json) -> Player:
            def act(game: Game, made: int) -> JsonObject | None:
                self._budget.spend(4)
                by = Stream(encode(game.shared_view(seat)), f"{key}/{seat}/{made}")
                actions = map(exact, self._sampler.actions(game, seat, by))
                return next((action for action in actions if game.is_legal(seat, action)), None)

            return act

        return Strategy(player)

    def _note_gain(
        self, trial: Trial, deviation: Deviation, deviating: Run, seed: int, others_follow: bool
    ) -> None:
        name = EX_POST if others_follow else DOMINANT
        if others_follow and deviating.utility(deviation.seat) > trial.usual.utility(
            deviation.seat
        ):
            self._averaged.append(deviation)
        if name not in self.found and (found := trial.refutation(deviation, deviating)):
            self.found[name] = _with_seed(found, seed)._replace(others_follow=others_follow)

    def _note_ending(
        self, trial: Trial, run: Run, seat: int, seed: int, cases: "_ObviousCases", follows: bool
    ) -> None:
        game, play = run.game, trial.play(run, seat)._replace(seed=seed)
        settlement = game.mechanism.settle(game.state)
        outside = game.mechanism.outside_option(seat, game.values[seat], settlement.share(seat))
        if follows and play.utility < outside:
            self.found.setdefault(RATIONAL, Refutation(seat, play, None, outside - play.utility))
        if settlement.payments is not None:
            self.has_money = True
            if (revenue := sum(settlement.payments)) < 0:
                self.found.setdefault(BALANCED, Refutation(seat, play, None, -revenue))
        if OBVIOUS not in self.found:
            self._budget.spend(_MOVES_COMPARED * len(trial.values), copies=1)
            if found := cases.add(play, follows):
                self.found[OBVIOUS] = found

    def _average_over_deals(self) -> None:
        """Test the deviations that gained in some deal on every deal, if there are few enough."""
        mechanism = self._mechanism
        try:
            dealing = ScriptedDraws(limit=_MOST_OUTCOMES)
            deals = list(
                dealing.outcomes(lambda d: exact(mechanism.params.values or mechanism.deal(d)))
            )
            for deviation in self._averaged:
                for own in dict.fromkeys(encode(each[deviation.seat]) for _, each in deals):
                    alike = [deal for deal in deals if encode(deal[1][deviation.seat]) == own]
                    if found := self._on_average(deviation, alike):
                        self.found[BAYESIAN] = found
                        return
        except Unsearchable:
            self.can_average = False

    def _on_average(
        self, deviation: Deviation, deals: Sequence[tuple[Path, list[Json]]]
    ) -> Refutation | None:
        seat, strategies = deviation.seat, [self._strategy] * self._mechanism.seats
        total: Amount = 0
        examples: list[tuple[Play, Play]] = []
        for dealt, values in deals:

            def both(draws: Draws, values: list[Json] = values) -> tuple[Play, Play]:
                trial = Trial(self._mechanism, values, draws, strategies, self._budget, 1)
                return trial.play(trial.usual, seat), trial.play(trial.from_start(deviation), seat)

            for path, plays in ScriptedDraws(limit=_MOST_OUTCOMES).outcomes(both, dealt):
                total += chance_of(dealt + path) * (plays[1].utility - plays[0].utility)
                examples.append(plays)
        if total <= 0:
            return None
        plays = max(examples, key=lambda pair: pair[1].utility - pair[0].utility)
        gain = Fraction(total, sum(chance_of(dealt) for dealt, _ in deals))
        return Refutation(seat, *plays, gain, len(examples) > 1, True, deviation.as_if)


def _pretending(strategy: Strategy, values: Sequence[Json]) -> Strategy:
    return strategy._replace(player=lambda seat, _: strategy.player(seat, values[seat]))


def _with_seed(found: Refutation, seed: int) -> Refutation:
    deviating = found.deviating and found.deviating._replace(seed=seed)
    return found._replace(following=found.following._replace(seed=seed), deviating=deviating)


class _ObviousCases:
    """The worst play that follows the strategy and the best play, after each of a seat's moves."""

    def __init__(self, mechanism: AnyMechanism, seat: int, draws: Draws) -> None:
        self._mechanism, self._seat, self._draws = mechanism, seat, draws
        self._worst: dict[bytes, dict[bytes, Play]] = {}
        self._best: dict[bytes, dict[bytes, Play]] = {}

    def _moves(self, play: Play) -> Iterator[tuple[bytes, bytes]]:
        """Yield all that the seat knows at each of its first moves, and the move."""
        game, made = Game(self._mechanism, play.values, self._draws), [0] * len(play.values)
        seat, known = self._seat, b""
        while made[seat] < min(_MOVES_COMPARED, len(play.moves[seat])):
            actions = {actor: play.moves[actor][made[actor]] for actor in game.actors}
            if seat in actions:
                known += encode([game.shared_view(seat), turn_shown(game, made[seat])])
                yield known, (move := encode(actions[seat]))
                known += move
            for actor in actions:
                made[actor] += 1
            game.step(actions)

    def add(self, play: Play, follows: bool) -> Refutation | None:
        """Note a play, and return a refutation if it and an earlier one make one."""
        for known, move in self._moves(play):
            worst, best = self._worst.setdefault(known, {}), self._best.setdefault(known, {})
            if move not in best or play.utility > best[move].utility:
                best[move] = play
            if follows and (move not in worst or play.utility < worst[move].utility):
                worst[move] = play
            for usual, following in worst.items():
                for other, deviating in best.items():
                    if other != usual and (gain := deviating.utility - following.utility) > 0:
                        return Refutation(self._seat, following, deviating, gain)
        return None
