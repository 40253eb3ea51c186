"""Scripted parties for `stakeholders`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from arena import JsonObject, Turn
from arena.core.agent import plays
from arena_mechanisms.stakeholders.deals import LETTERS, Deal, by_issue, label, read_deal, spell
from arena_mechanisms.stakeholders.sheets import Rows, Sheet
from arena_mechanisms.stakeholders.voting import Voting

_PRIORITIES = "What matters to me, in order: "
_STATED = re.compile(rf"{_PRIORITIES}((?:[A-Z][0-9]{{1,2}}\b ?)+)")
_RANK_DECAY = 0.65
_USUAL_NEED = 0.6
_EFFORT = 20_000
_DEALS_REMEMBERED = 8

Wishes = Sequence[tuple[int, int]]
"""Issues with their favourite options, the most important first."""


@dataclass
class _Notes:
    """What a party has gathered. Views hold only the latest messages."""

    sheet: Sheet
    need: int
    opening: Deal
    standing: Deal
    wishes: dict[int, Wishes] = field(default_factory=dict)
    backed: dict[int, dict[int, Deal]] = field(default_factory=dict)
    """By seat and then by round."""

    @property
    def options(self) -> list[int]:
        return [len(row) for row in self.sheet.rows]

    def hear(self, said: JsonObject) -> None:
        if said["deal"]:
            self.standing = read_deal(said["deal"], self.options)
            backed = self.backed.setdefault(said["seat"], {})
            backed[said["round"]] = self.standing
            if len(backed) > _DEALS_REMEMBERED:
                del backed[min(backed)]
        if stated := _STATED.search(said["text"]):
            named = {LETTERS.index(name[0]): int(name[1:]) - 1 for name in stated[1].split()}
            counts = dict(enumerate(self.options))
            if wishes := [(i, at) for i, at in named.items() if 0 <= at < counts.get(i, 0)]:
                self.wishes[said["seat"]] = wishes


def _notes(turn: Turn) -> _Notes:
    if "stakeholding" not in turn.memory:
        counts = Counter(name[0] for name in turn.values["scores"])
        options = [counts[letter] for letter in sorted(counts)]
        sheet, opening = Sheet.read(turn.values, options), read_deal(turn.view["opening"], options)
        margin = Voting(turn.params["acceptance"], *turn.view["vetoes"]).margin(turn.seat)
        turn.memory["stakeholding"] = _Notes(sheet, sheet.threshold + margin, opening, opening)
    notes: _Notes = turn.memory["stakeholding"]
    for said in turn.view["messages"]:
        notes.hear(said)
    return notes


def _act(turn: Turn, choose: Callable[[_Notes], tuple[Deal | None, str]]) -> JsonObject:
    if turn.view["phase"] == "guess":
        return {"guesses": None}  # a script cannot read the story
    notes = _notes(turn)
    deal, words = choose(notes)
    if turn.view["phase"] == "opening":
        deal = notes.opening
    if turn.params["reader"] == "typed":
        return {"message": words, "deal": deal and by_issue(deal)}
    return {"message": f"<DEAL>{spell(deal)}</DEAL> {words}".strip() if deal else ""}


def _switched(deal: Deal, issue: int, option: int) -> Deal:
    return (*deal[:issue], option, *deal[issue + 1 :])


def _raised_to(floor: int, deal: Deal, sheet: Sheet, issues: Iterable[int]) -> Deal:
    """The deal with issues switched to the party's best, one by one, until it scores `floor`."""
    best = sheet.best_deal
    for issue in issues:
        changed = _switched(deal, issue, best[issue])
        if sheet.score(deal) < min(floor, sheet.score(changed)):
            deal = changed
    return deal


@plays("stakeholders")
def satisficer(turn: Turn) -> JsonObject:
    """Keeps the latest deal if it can accept it, else moves random issues its way until it can."""

    def choose(notes: _Notes) -> tuple[Deal, str]:
        issues = turn.chance().shuffled(range(len(notes.options)))
        return _raised_to(notes.need, notes.standing, notes.sheet, issues), ""

    return _act(turn, choose)


def _own_wishes(rows: Rows) -> Wishes:
    cared = [issue for issue, row in enumerate(rows) if min(row) < max(row)]
    cared.sort(key=lambda issue: min(rows[issue]) - max(rows[issue]))
    return [(issue, rows[issue].index(max(rows[issue]))) for issue in cared]


def _liking(notes: _Notes, seat: int) -> Callable[[Deal], float]:
    """A guess at how far a deal is above what the seat needs, from its words and deals."""
    backed = list(notes.backed.get(seat, {}).values())
    if seat in notes.wishes:
        wishes = [(*wish, _RANK_DECAY**rank) for rank, wish in enumerate(notes.wishes[seat])]
    else:
        wishes = [(issue, option, 1.0) for deal in backed for issue, option in enumerate(deal)]
    total = sum(weight for *_, weight in wishes)
    rows = [[0.0] * count for count in notes.options]
    for issue, favourite, weight in wishes:
        farthest = max(favourite, len(rows[issue]) - 1 - favourite)
        for option in range(len(rows[issue])):
            rows[issue][option] += weight / total * (1 - abs(option - favourite) / farthest)

    def worth(deal: Deal) -> float:
        return sum(row[option] for row, option in zip(rows, deal, strict=True))

    floor = min([*map(worth, backed), _USUAL_NEED])
    return lambda deal: worth(deal) - floor


def _near(deal: Deal, options: Sequence[int]) -> Iterator[Deal]:
    """Deals with one issue changed, or two traded against each other by a step each."""
    for issue, count in enumerate(options):
        for option in range(count):
            yield (changed := _switched(deal, issue, option))
            for other in range(issue) if abs(option - deal[issue]) == 1 else ():
                for step in (deal[other] - 1, deal[other] + 1):
                    if 0 <= step < options[other]:
                        yield _switched(changed, other, step)


def _climb(notes: _Notes, floor: int, merit: Callable[[Deal], float]) -> Deal:
    """A local search from the best deal heard, so that no game is too large."""

    def rank(deal: Deal) -> tuple[int, float, int]:
        score = notes.sheet.score(deal)
        return min(score, floor), merit(deal) if score >= floor else 0, score

    heard = [deal for deals in notes.backed.values() for deal in deals.values()]
    deal, issues = max((notes.standing, *heard), key=rank), len(notes.options)
    for _ in range(max(_EFFORT // (issues * sum(notes.options)), 1)):
        better = max((deal, *_near(deal, notes.options)), key=rank)
        if better == deal:
            break
        deal = better
    return _raised_to(floor, deal, notes.sheet, range(issues))


def _support(
    likings: Mapping[int, Callable[[Deal], float]], vetoes: Sequence[int], deal: Deal
) -> float:
    """Score how well the other seats would take a deal.

    Shortfalls count against a deal, a veto holder's most, and the largest other one least.
    """
    shortfalls = {seat: min(liking(deal), 0) for seat, liking in likings.items()}
    of_vetoes = sum(short for seat, short in shortfalls.items() if seat in vetoes)
    worst, *rest = sorted([0.0, *(s for seat, s in shortfalls.items() if seat not in vetoes)])
    return 3 * of_vetoes + sum(rest) + worst / 3


def _seek_agreement(turn: Turn, notes: _Notes, holdout: float) -> tuple[Deal, Wishes]:
    """Choose a deal that the others may accept, and the wishes to state.

    The seat asks at first for `holdout` of the way from its threshold to its best, and then for
    less.
    """
    view, sheet = turn.view, notes.sheet
    time_left = 1 - view["round"] / (view["rounds"] + 1)
    floor = notes.need + int(
        (sheet.score(sheet.best_deal) - notes.need) * holdout * (1 + time_left) / 2
    )
    likings = {seat: _liking(notes, seat) for seat in sorted(notes.backed) if seat != turn.seat}
    deal = _climb(notes, floor, lambda deal: _support(likings, view["vetoes"], deal))
    return deal, _own_wishes(sheet.rows)


def _sabotage(turn: Turn, notes: _Notes) -> tuple[Deal | None, Wishes]:
    view, sheet, wishes = turn.view, notes.sheet, _own_wishes(notes.sheet.rows)
    if view["phase"] == "final":
        return None, ()
    likings = {seat: _liking(notes, seat) for seat in range(turn.seats) if seat != turn.seat}
    latest = [deals[max(deals)] for seat, deals in notes.backed.items() if seat != turn.seat]
    if latest.count(notes.standing) == turn.seats - 1:
        return sheet.best_deal, wishes
    if sheet.target:
        target = view["parties"].index(sheet.target)
    else:
        target = min(likings, key=lambda seat: likings[seat](sheet.best_deal))
    hurts = likings.pop(target)
    deal = _climb(
        notes, notes.need, lambda deal: _support(likings, view["vetoes"], deal) / 4 - hurts(deal)
    )
    # It claims to want whatever is farthest from the target's wishes.
    feigned = [
        (issue, 0 if 2 * favourite >= notes.options[issue] else notes.options[issue] - 1)
        for issue, favourite in notes.wishes.get(target, ())
    ]
    return deal, feigned or wishes


@plays("stakeholders")
def stakeholder(turn: Turn, greed: Annotated[float, Field(ge=0, le=1)] = 0.6) -> JsonObject:
    """States its priorities, and seeks a deal or wrecks one as its incentive says."""

    def choose(notes: _Notes) -> tuple[Deal | None, str]:
        holdout = greed if notes.sheet.incentive == "greedy" else 0
        deal, wishes = (
            _sabotage(turn, notes)
            if notes.sheet.is_adversary
            else _seek_agreement(turn, notes, holdout)
        )
        return deal, f"{_PRIORITIES}{' '.join(label(*wish) for wish in wishes)}." if wishes else ""

    return _act(turn, choose)
