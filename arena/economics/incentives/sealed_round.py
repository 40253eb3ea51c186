"""Runs a one-shot mechanism exactly as a match does, to give every search its outcomes.

A mechanism that leaves play to `Direct` is run by calling its rule, which is fastest. One that
draws, or overrides a step of play, is run through those steps.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, cast

from arena.core.amounts import Amount, require_exact
from arena.core.data import Json, exact
from arena.core.direct import AnyDirect, Direct
from arena.core.draws import Draws
from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.mechanism import Mechanism, Settlement, Share
from arena.economics.design.tabulated import Tabulated
from arena.economics.incentives.chance import Path, Unsearchable, chance_of, over_all_draws
from arena.economics.incentives.counterexample import spelled, spelled_json, written
from arena.economics.incentives.dealing import Dealing, is_a_type
from arena.economics.incentives.purity import (
    ImpureRule,
    Reach,
    has_own_code,
    is_built_in,
    refuse_global_chance,
)

Reports = Sequence[Json]
"""Each seat's report as the rule takes it, or None for a seat that stays out."""

_STEPS_OF_PLAY = ("start", "actors", "apply", "clear", "settle")
_NOT_ONE_ROUND = "a match of this mechanism is not always one round in which all seats move"
_LISTING = ("reports", "space", "read_report", "write_report")


class Lottery(NamedTuple):
    """The results of one profile of reports, one for each way in which the draws can fall."""

    paths: tuple[Path, ...]
    settlements: list[Settlement]


class _HiddenValues:
    """Stands in for the true values. A search of reports is wrong if play reads them."""

    def __init__(self, seats: int) -> None:
        self._seats = seats

    def __len__(self) -> int:
        return self._seats

    def __getitem__(self, _: object) -> NoReturn:
        raise Unsearchable("the rules read the seats' true values, and not only their moves")

    __eq__ = __contains__ = __getitem__


def overrides(mechanism: AnyDirect, *names: str, of: type = Direct) -> bool:
    """Whether any of these methods is not the one that the class `of` supplies."""
    return any(
        getattr(getattr(mechanism, name), "__func__", None) is not getattr(of, name)
        for name in names
    )


def play(mechanism: AnyDirect, values: Sequence[Json], reports: Reports, draws: Draws) -> Game:
    """A real match on written `values`, in which each seat sends its report."""
    game = Game(mechanism, values, draws)
    for _ in reports:  # at most one turn for each seat
        for seat in game.actors:
            game.view(seat)
            action = exact({mechanism.report_key: written(mechanism, reports[seat])})
            game.act(seat, game.read(seat, action))
        if not game.actors:
            return game
    raise InputError(f"{mechanism.name} does not end after one report from each seat")


class SealedRound:
    """Runs one mechanism on many profiles. It refuses a rule that uses `random` or the clock."""

    def __init__(self, mechanism: AnyDirect) -> None:
        self.mechanism = mechanism
        self._reads_summary = overrides(mechanism, "utility") or (
            type(mechanism).outside_option is not Mechanism.outside_option
        )
        # The steps of a designed mechanism add only a summary to what its rule gives.
        is_designed = isinstance(mechanism, Tabulated) and not self._reads_summary
        self._has_own_steps = overrides(
            mechanism, *_STEPS_OF_PLAY, of=Tabulated if is_designed else Direct
        )
        self.is_plain = not (mechanism.rule_draws or self._has_own_steps)
        """Whether play only calls `rule` on the reports."""
        self.is_users = has_own_code(type(mechanism))
        self._reach = Reach(mechanism) if self.is_users else None
        if self._reach:
            refuse_global_chance(mechanism.name, self._reach)
        self._has_changed = False
        self._shows_more = overrides(mechanism, "view")
        self._everyone = list(range(mechanism.seats))

    def require_searchable(self) -> None:
        if overrides(self.mechanism, "read"):
            raise Unsearchable("the mechanism overrides `read`, so it may accept unlisted moves")

    @cached_property
    def dealing(self) -> Dealing:
        return Dealing(self.mechanism)

    def can_report(self, seat: int, values: Json) -> bool:
        """Whether play accepts these values as a report."""
        try:
            self.mechanism.read_report(seat, exact(self.mechanism.write_report(values)))
        except InputError:
            return False
        return True

    def require_a_truth(self, values: Reports = ()) -> None:
        """Raises unless these values, and those that are dealt, can be reported as they are."""
        mechanism = self.mechanism
        if self._reach and self._reach.reads_given_values:
            raise Unsearchable("the rules read `params.values`, and a search cannot vary those")
        if not overrides(mechanism, "read_values"):
            return
        dealt = [(seat, mechanism.read_values(seat, each)) for seat, each in self.dealing.values]
        for seat, own in [*enumerate(values), *dealt]:
            if own is not None and not self.can_report(seat, own):
                raise Unsearchable(
                    f"a seat can have values, such as {spelled_json(own)}, that it cannot submit, "
                    "so no move counts as truthful"
                )

    def may_be_true(self, seat: int, report: Json) -> bool:
        """Whether a seat could have such values. A user's `types` may rule some reports out."""
        mechanism = self.mechanism
        return is_built_in(mechanism.types) or is_a_type(mechanism, seat, report)

    def has_changed(self) -> bool:
        """Whether anything that the rule can reach was ever found changed, now or before."""
        if self._reach and not self._has_changed:
            self._has_changed = Reach(self.mechanism).state != self._reach.state
        return self._has_changed

    def unrepeatable(self, reports: Reports) -> ImpureRule:
        listed = ", ".join(spelled(self.mechanism, report) for report in reports[:20])
        cause = (
            "it keeps state from one run to the next"
            if self.has_changed()
            else "it keeps state, changes its argument, or has a source of chance of its own"
        )
        return ImpureRule(
            f"the rule of {self.mechanism.name} gave different results for the same moves "
            f"({listed}): {cause}. A rule may depend only on the seats' moves and its draws"
        )

    @cached_property
    def lists_every_report(self) -> bool:
        """Whether play is known to accept nothing but what `reports` lists.

        What a user's own `read_report` accepts cannot be known, whatever its schema says.
        """
        mechanism = self.mechanism
        if not overrides(mechanism, "read_report", "space"):
            return True
        if not all(is_built_in(getattr(mechanism, name)) for name in _LISTING):
            return False
        helpers = (
            getattr(mechanism, name, None) for name in mechanism.read_report.__code__.co_names
        )
        if any(hasattr(helper, "__func__") and not is_built_in(helper) for helper in helpers):
            return False
        # That the listed reports stand for the others was argued only for the built-in rule.
        return not (mechanism.listed_reports and self.is_users)

    @cached_property
    def _converts_reports(self) -> bool:
        """The default `read_report` gives back the listed report itself."""
        return self.is_users and overrides(self.mechanism, "read_report")

    def as_read(self, seat: int, report: Json) -> Json:
        """A listed report as the rule gets it in play. InputError means that play refuses it."""
        if report is None or not self._converts_reports:
            return report
        return self.mechanism.read_report(seat, exact(self.mechanism.write_report(report)))

    def settle(self, reports: Reports, draws: Draws, values: Reports | None = None) -> Settlement:
        """The result under these draws. Without `values`, play must not read the true values."""
        mechanism = self.mechanism
        if self.is_plain:
            return mechanism.clear(list(reports))
        if not self._has_own_steps:
            return mechanism.clear(list(reports), draws)
        known = cast(Any, _HiddenValues(mechanism.seats)) if values is None else list(values)
        state = mechanism.start(known, draws)
        if self._shows_more and values is None:
            if getattr(draws, "made", None):
                raise Unsearchable("seats may see a draw before they move")
            for seat in self._everyone:
                mechanism.view(state, seat)
        is_one_round = list(mechanism.actors(state)) == self._everyone
        if is_one_round:
            mechanism.apply(state, dict(enumerate(reports)), draws)
        if not is_one_round or mechanism.actors(state):
            raise Unsearchable(_NOT_ONE_ROUND)
        settlement = mechanism.settle(state)
        require_exact(settlement.payments or ())
        # A summary that no utility can read would only make equal shares look different.
        is_idle = settlement.summary and not self._reads_summary
        return replace(settlement, summary={}) if is_idle else settlement

    def _over_all_draws(self, reports: Reports) -> Iterator[tuple[Path, Settlement]]:
        return over_all_draws(lambda draws: self.settle(reports, draws), self.dealing.streams)

    def lottery(self, reports: Reports) -> Lottery:
        """The results under all draws. Draws that change nothing count as none."""
        if self.is_plain:
            return Lottery(((),), [self.mechanism.clear(list(reports))])
        paths, settlements = zip(*self._over_all_draws(reports), strict=True)
        if settlements.count(settlements[0]) == len(settlements):
            return Lottery(((),), [settlements[0]])
        return Lottery(paths, list(settlements))

    def runs_needed(self, reports: Reports) -> int:
        """How often `lottery` runs the rule."""
        if self.is_plain:
            return 1
        return sum(1 for _ in self._over_all_draws(reports))

    def prospect(self, seat: int, reports: Reports) -> Iterator[tuple[Amount, Share]]:
        """Each share that the seat may get, with its chance."""
        for path, settlement in zip(*self.lottery(reports), strict=True):
            yield chance_of(path) if path else 1, settlement.share(seat)


def reports_in(game: Game) -> list[Json]:
    """The reports of a match that was one round."""
    if game.turn != 2:
        raise Unsearchable(_NOT_ONE_ROUND)
    return [game.last_actions.get(seat) for seat in range(game.mechanism.seats)]


def honest_utility(game: Game, seat: int, values: Json) -> Amount | None:
    """What the truth would have brought a seat in a finished match. None if that is unknown."""
    mechanism = game.mechanism
    assert isinstance(mechanism, Direct)
    with suppress(Exception):  # a user's rule may fail on reports that were not played
        sealed, reports = SealedRound(mechanism), reports_in(game)
        sealed.require_searchable()
        if not sealed.can_report(seat, values):
            return None
        reports[seat] = values
        share = sealed.settle(reports, game.draws, game.values).share(seat)
        return None if sealed.has_changed() else mechanism.utility(seat, values, share)
    return None
