"""Each promise of the conformance check, broken on purpose."""

from itertools import count

import pytest

from arena.core.display import Display
from arena.core.errors import IllegalMove
from arena.core.pictures import Plot
from arena.testing import ConformanceError, check_conformance, rollout
from arena_mechanisms.auctions.english import English
from arena_mechanisms.auctions.first_price import FirstPrice
from arena_mechanisms.auctions.second_price import SecondPrice
from arena_mechanisms.auctions.vcg import Vcg
from arena_mechanisms.bargaining.pact.game import Pact

TICKS = count()


def leaky_refusal(self, state, seat, action):
    try:
        return Pact.read(self, state, seat, action)
    except ValueError:
        raise IllegalMove(f"no: the other has {state.values[1 - seat]}") from None


def careless_read(self, state, seat, action):
    state.tally.paid += 1
    return Pact.read(self, state, seat, action)


def trips_on_an_inner_part(self, state, seat, action):
    if "'value': 'junk'" in repr(action):
        raise KeyError
    return Vcg.read(self, state, seat, action)


def peeking_settlement(self, state):
    return self._total(state.tally.trades, state.values[0] or 0)


def late(state):
    return 0.5 if 30 < state.round < 55 else 0


def wrong_pivot(self, reports):
    """Each winner pays what the others would have had without it, and gets no credit back."""
    allocation, _ = Vcg.rule(self, reports)
    payments = []
    for seat, won in enumerate(allocation):
        others = [[] if other == seat else report or [] for other, report in enumerate(reports)]
        without, _ = Vcg.rule(self, others)
        payments.append(sum(map(self.worth, range(self.seats), others, without)) if won else 0)
    return allocation, payments


def showing(**members):
    return {"display": lambda self: type("Flawed", (Display,), members)(self)}


def public_level(amount):
    return showing(public_picture=lambda _, state, actions: [Plot("p").level("", amount(state))])


def meddling_picture(self, state, actions, values):
    state.tally.paid += 1
    return ()


FLAWS = {
    "spectators get depends on another seat's values": [
        (Pact, public_level(lambda state: state.values[1]))
    ],
    "spectators get depends on a part of seat .'s move": [
        (English, showing(public_moves=lambda _, s, sent: {k: {"in": v} for k, v in sent.items()}))
    ],
    "drawing a picture changes": [(Pact, showing(picture=meddling_picture))],
    "a display must give JSON": [
        (Pact, showing(picture=lambda _, state, actions, values: [{"x": values[0] + 1}]))
    ],
    "depends on another seat's secrets": [
        (Pact, {"view": lambda self, s, seat: {**Pact.view(self, s, seat), "x": s.values[1]}}),
        (Pact, {"read": leaky_refusal}),
        (SecondPrice, {"rules": lambda self: f"The values are {self.params.values}."}),
    ],
    "replay differently": [(SecondPrice, {"view": lambda *_: {"now": next(TICKS)}})],
    "deal different values": [(SecondPrice, {"deal": lambda *_: [next(TICKS) % 99] * 3})],
    "no float": [(SecondPrice, {"view": lambda *_: {"odds": 0.5}})],
    "example action": [(SecondPrice, {"example_action": lambda *_: {"bid": -1}})],
    "default action": [(SecondPrice, {"default_action": lambda *_: {}})],
    "a legal action must apply": [
        (FirstPrice, {"rule": lambda self, bids: self.sale(bids.index(max(bids)))})
    ],
    "changes the match|replay differently": [(Pact, {"read": careless_read})],
    "refused with an InputError": [
        (SecondPrice, {"read": lambda self, s, seat, a: a["bid"]}),
        (Vcg, {"read": trips_on_an_inner_part}),
    ],
    "unknown key": [
        (
            SecondPrice,
            {
                "read": lambda self, s, seat, a: SecondPrice.read(
                    self, s, seat, {"bid": a.get("bid")}
                )
            },
        )
    ],
    "has not ended": [(SecondPrice, {"actors": lambda *_: (0,)})],
    "values change the settlement": [(Pact, {"settle": peeking_settlement})],
    "does not end as it is said to": [
        (
            Pact,
            {
                "last_move_alternatives": lambda self, *_: [
                    ({"quote": 1}, self._total(99, 0).share(0))
                ]
            },
        )
    ],
    "claims incentive_compatibility": [
        (FirstPrice, {"claims": SecondPrice.claims}),
        (Vcg, {"rule": wrong_pivot, "claims": frozenset({"incentive_compatibility"})}),
    ],
    "claims efficiency": [(Vcg, {"rule": lambda self, bids: Vcg.rule(self, [*bids[:2], None])})],
    "claims individual_rationality": [(FirstPrice, {"rule": lambda self, bids: self.sale(0, 101)})],
    "claims budget_balance": [(FirstPrice, {"rule": lambda self, bids: self.sale(0, -1)})],
    "unknown claim": [(FirstPrice, {"claims": frozenset({"niceness"})})],
}


@pytest.mark.parametrize(
    ("finding", "base", "members"),
    [(finding, *flaw) for finding, flaws in FLAWS.items() for flaw in flaws],
)
def test_a_planted_flaw_is_found(finding, base, members, monkeypatch):
    monkeypatch.setattr(rollout, "MAX_TURNS", 500)
    with pytest.raises(ConformanceError, match=finding):
        check_conformance(type("Flawed", (base,), members), {"rounds": 2} if base is Pact else {})


@pytest.mark.parametrize(
    ("finding", "members"),
    [
        ("no float", {"view": lambda self, s, seat: {**Pact.view(self, s, seat), "x": late(s)}}),
        ("replay differently", {"metrics": lambda *_: {"now": next(TICKS)}}),
    ],
)
def test_a_flaw_late_in_a_long_match_is_found(finding, members, monkeypatch):
    monkeypatch.setattr(rollout, "LONG_MATCH", 100)
    monkeypatch.setattr(rollout, "_SAMPLED_TURNS", 10)
    with pytest.raises(ConformanceError, match=finding):
        check_conformance(type("Flawed", (Pact,), members), {"rounds": 60, "history": 1}, matches=1)
