"""Mechanisms that a careless search would certify, and what is true of each."""

import datetime
import functools
import itertools
import os
import random
import secrets
import time
from contextlib import nullcontext
from fractions import Fraction
from time import perf_counter

import numpy as np
import pytest
from typer.testing import CliRunner

import arena
from arena.cli.main import app
from arena.testing import ConformanceError, check_conformance
from arena_mechanisms.auctions.second_price import SecondPrice
from arena_mechanisms.auctions.vcg import Vcg
from tests.support.agents import sends

IC, IR = "incentive_compatibility", "individual_rationality"
UNIVERSAL = "universal_incentive_compatibility"


class Vickrey(arena.Direct):
    """A second-price auction, for each test to spoil in its own way."""

    name, default_seats = "vickrey", 2
    claims = frozenset({IC, IR})

    def sale(self, bids, pays_own=False, alone=0):
        ranked = sorted((s for s, b in enumerate(bids) if b is not None), key=lambda s: -bids[s])
        won = [int([seat] == ranked[:1]) for seat in range(self.seats)]
        prices = [bids[seat] for seat in ranked][0 if pays_own else 1 :]
        return won, [each * (prices[0] if prices else alone) for each in won]

    def rule(self, reports):
        return self.sale(reports)

    def worth(self, seat, values, allocation):
        return values * allocation

    def reports(self, seat):
        return range(5)


@pytest.fixture(autouse=True)
def unhashed_source(monkeypatch):
    """Hashing this file again for each variant would take most of the tests' time."""
    monkeypatch.setattr("arena.core.catalog._source_of", lambda kind: f"{id(kind):064x}")


def variant(base=Vickrey, **members):
    return type("Variant", (base,), members)


def verdicts(result):
    return {check.name: check.verdict for check in result.checks}


def match(kind, bids, values, seed=0):
    agents = [sends({"bid": bid}) for bid in bids]
    return arena.play(kind, agents, params={"values": values}, seed=seed)


def test_the_unspoiled_auction_holds():
    assert {verdicts(arena.check(Vickrey))[name] for name in (IC, IR)} == {"holds"}


@pytest.mark.parametrize(("seats", "budget"), [(2, 10**6), (12, 10**5)])
def test_flaws_that_need_rivals_to_stay_out_are_found(seats, budget):
    own_bid = variant(rule=lambda self, b: self.sale(b, b.count(None) == self.seats - 1))
    fee = variant(rule=lambda self, b: self.sale(b, alone=9))
    for kind, name in (own_bid, IC), (fee, IR):
        witness = arena.check(kind, seats=seats, budget=budget).check(name).witness
        assert witness["reports"].count(None) == seats - 1


def test_a_flaw_that_needs_a_rival_to_report_what_is_no_type_is_found():
    kind = variant(types=lambda *_: [0, 4], rule=lambda self, b: self.sale(b, b[1] == 2))
    assert arena.check(kind).check(IC).witness["reports"] == [4, 2]


def test_a_grid_with_no_room_for_absences_proves_nothing_about_them():
    found = arena.check(variant(reports=lambda *_: range(2)), seats=10, budget=10**5)
    assert (found.is_exhaustive, found.check(IC).verdict) == (True, "no_violation_found")


def test_a_reward_for_staying_out_is_a_lie_that_pays():
    def rule(self, bids):
        won, paid = self.sale(bids)
        return won, [-1 if bid is None else each for bid, each in zip(bids, paid, strict=True)]

    assert "by staying out" in arena.check(variant(rule=rule)).check(IC).detail


def test_efficiency_is_judged_among_the_seats_that_take_part():
    kind = variant(
        rule=lambda self, b: self.sale([None, None] if None in b else b),
        allocations=lambda _: [[0, 0], [1, 0], [0, 1]],
    )
    assert None in arena.check(kind).check("efficiency").witness["reports"]


def test_regret_counts_staying_out():
    kind = variant(rule=lambda self, b: self.sale(b, alone=9))
    assert arena.clear(kind, {"reports": [4, None]}).max_regret == [5, None]
    assert match(kind, [4, None], [4, 1]).verify().check("regret", 0).witness["gain"] == 5


def first_price_apply(self, state, actions, draws):
    state.reports = list(actions.values())
    state.settlement = arena.Settlement(*self.sale(state.reports, True))


def patching_init(self, params, seats):
    Vickrey.__init__(self, params, seats)
    self.apply = functools.partial(first_price_apply, self)


@pytest.mark.parametrize(
    "members",
    [
        {"apply": first_price_apply},
        {"__init__": patching_init},
        {"clear": lambda self, bids: arena.Settlement(*self.sale(bids, True))},
        {"settle": lambda self, state: arena.Settlement(*self.sale(state.reports, True))},
        {"rule": lambda self, bids: self.sale(bids, bids == [4, 1])},  # never equal to a tuple
        {"rule": lambda self, bids: self.sale(bids, True), "gain": lambda *_: 0},
    ],
)
def test_what_is_played_is_what_is_judged(members):
    kind = variant(**members)
    assert arena.check(kind).check(IC).verdict == "violated"
    cleared = arena.clear(kind, {"reports": [4, 1]})
    assert (cleared.payments, cleared.max_regret[0]) == ([4, 0], 3)
    assert match(kind, [4, 1], [4, 1]).verify().check("regret", 0).witness["gain"] == 3
    with pytest.raises(ConformanceError, match=f"claims {IC}"):
        check_conformance(kind, matches=1)


def peeking_start(self, values, draws):
    state = arena.Sealed()
    state.fee = values[0]
    return state


def drawing_start(self, values, draws):
    state = arena.Sealed()
    state.coin = draws.public("coin").integer(0, 1)
    return state


def emptying_rule(self, lists):
    return self.sale([each.pop() if each else None for each in lists])


def redrawing(self, bids, draws):
    return self.sale(bids, draws.public("x").integer(0, 1) > draws.public("x").integer(0, 2))


def rerolling(self, bids, draws):
    stream = draws.public("x")
    while not stream.integer(0, 1):
        pass
    return self.sale(bids)


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"read": lambda self, state, seat, action: action["bid"]}, "overrides `read`"),
        ({"actors": lambda self, state: () if state.reports else (0,)}, "not always one round"),
        ({"start": peeking_start}, "true values"),
        ({"start": drawing_start, "view": lambda _, state, seat: {"c": state.coin}}, "see a draw"),
        ({"read_report": lambda self, seat, bid: bid // 2}, "reads it as something else"),
        ({"read_values": lambda self, seat, value: value + 1}, "reads it as something else"),
        ({"types": lambda *_: [3, 9]}, "a match refuses"),
        ({"reports": lambda *_: [[1], [2]], "rule": emptying_rule}, "changes its `reports`"),
        ({"rule": redrawing}, "one label"),
        ({"rule": rerolling}, "too many to try"),
        ({"rule": lambda s, b, draws: s.sale(b, not draws.public("x").integer(0, 10**9))}, "many"),
        ({"rule": lambda s, b, draws: s.sale(b, draws.public("x").block() < b"\1")}, "raw bytes"),
        ({"rule": lambda s, b, draws: s.sale(b, draws.public_key < b"\1")}, "the seed itself"),
        ({"rule": lambda s, b, draws: s.sale(b, draws.private("values/0").integer(0, 4))}, "deal"),
    ],
)
def test_what_no_search_can_cover_is_not_checkable(members, reason):
    found = arena.check(variant(**members))
    assert [check.name for check in found.unchecked_claims] == [IC, IR]
    assert reason in found.check(IC).detail


def test_an_average_is_not_taken_over_values_that_are_dealt_otherwise():
    found = verdicts(arena.check(variant(deal=lambda *_: [4, 4])))
    assert (found[IC], found["bayesian_incentive_compatibility"]) == ("holds", "not_checkable")


def random_ties(self, bids, draws):
    present = [seat for seat, bid in enumerate(bids) if bid is not None]
    tied = [seat for seat in present if bids[seat] == max(bids[each] for each in present)]
    won, paid = self.sale(bids)
    if len(tied) > 1:
        winner = draws.public("tie").choice(tied)
        won = [int(seat == winner) for seat in range(self.seats)]
        paid = [each * bids[winner] for each in won]
    return won, paid


def noisy_price(self, bids, draws):
    won, paid = self.sale(bids)
    noise = draws.public("noise").choice([-2, 2])
    return won, [price + noise * each for price, each in zip(paid, won, strict=True)]


def test_a_rule_that_draws_is_truthful_for_every_draw_or_only_on_average():
    always = arena.check(variant(rule=random_ties), seats=3)
    assert {always.check(name).verdict for name in (IC, UNIVERSAL, IR)} == {"holds"}
    assert "truthful for every draw" in always.check(IC).detail
    check_conformance(variant(rule=random_ties), matches=3)
    kind = variant(rule=noisy_price)
    mean = arena.check(kind)
    assert [mean.check(n).verdict for n in (IC, UNIVERSAL, IR)] == ["holds", "violated", "violated"]
    assert "only on average" in mean.check(IC).detail
    witness = mean.check(UNIVERSAL).witness
    assert arena.clear(kind, witness).max_regret[witness["seat"]] > 0


def test_bad_luck_in_one_match_is_regret_and_does_not_refute_truthfulness():
    reports = [match(variant(rule=noisy_price), [3, 2], [3, 2], seed).verify() for seed in range(6)]
    assert {report.check(IC).verdict for report in reports} == {"no_violation_found"}
    assert {report.check("regret", 0).verdict for report in reports} == {"holds", "violated"}


def test_draws_whose_chances_depend_on_the_reports_fall_together_as_in_play():
    """A bid of b wins with chance b/4, and pays the least bid that would have won."""

    def threshold(self, bids, draws):
        bid = bids[0] or 0
        price = draws.public("price").weighted([*[1] * bid, 4 - bid]) + 1
        return [int(price <= bid)], [price if price <= bid else 0]

    def flat(self, bids, draws):
        bid = bids[0] or 0
        return [1 - draws.public("price").weighted([bid, 4 - bid])], [Fraction(bid * bid, 8)]

    for rule, universal in (threshold, "holds"), (flat, "violated"):
        found = verdicts(arena.check(variant(rule=rule), seats=1))
        assert (found[IC], found[UNIVERSAL]) == ("holds", universal)


def shuffled_locally():
    from random import shuffle

    return shuffle([])


def rarely(source):
    """The source is used at one profile, and changes nothing there."""
    return variant(rule=lambda self, bids: (bids == [3, 3] and source(), self.sale(bids))[1])


GENERATOR = random.Random(1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda: random.random(), "Python's `random`"),
        (random.random, "Python's `random`"),
        (lambda: GENERATOR.random(), "Python's `random`"),
        (shuffled_locally, "Python's `random`"),
        (lambda: np.random.rand(), "NumPy's `random`"),
        (np.random.default_rng(1).random, "NumPy's `random`"),
        (lambda: secrets.randbits(1), "`secrets`"),
        (lambda: os.urandom(1), "`os.urandom`"),
        (lambda: time.time(), "the clock"),
        (lambda: perf_counter(), "the clock"),
        (lambda: datetime.datetime.now(), "the clock"),
        (lambda: datetime.date.today(), "the clock"),
    ],
)
def test_global_chance_and_the_clock_are_refused_by_name(source, cause):
    kind = rarely(source)
    with pytest.raises(arena.ArenaError, match=cause):
        arena.check(kind)
    with pytest.raises(arena.ArenaError, match=cause):
        arena.clear(kind, {"reports": [1, 2]})
    with pytest.raises(ConformanceError, match=cause):
        check_conformance(kind)
    regret = match(kind, [1, 2], [1, 2]).verify().check("regret", 0)
    assert (regret.verdict, cause in regret.detail) == ("not_checkable", True)


@pytest.mark.parametrize(
    ("lines", "is_refused"),
    [
        ("ORDER = random.sample(range(2), 2)", True),
        ("ORDER = [0, 1]\nrandom.shuffle(ORDER)", True),
        ("ORDER = random.Random(7).sample(range(2), 2)", False),
        ("ORDER = [0, 1]\nUNUSED = random.random()", False),
    ],
)
def test_chance_that_is_used_on_import_is_refused(lines, is_refused, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"import random\nfrom arena_mechanisms.auctions.second_price import SecondPrice\n{lines}\n"
        "class Mine(SecondPrice):\n    def rule(self, bids): return self.sale(ORDER[0])\n"
    )
    with pytest.raises(arena.ArenaError, match="`random`") if is_refused else nullcontext():
        assert arena.clear(f"{tmp_path}/mine.py:Mine", {"reports": [1, 2]}).payments == [0, 0]


def test_libraries_and_caches_that_are_repeatable_are_let_through():
    @functools.cache
    def price(bid):
        time.sleep(0)
        return int(np.maximum(bid, 0)) + datetime.timedelta(0).days

    kind = variant(
        ladder=functools.cached_property(lambda self: list(range(5))),
        rule=lambda self, bids: self.sale([b and self.ladder[price(b)] for b in bids]),
    )
    assert arena.check(kind).check(IC).verdict == "holds"


def counting(place, limit):
    """A rule that turns into first price after so many runs."""
    counter, log = itertools.count(), []

    def on_the_instance(self):
        self.runs = getattr(self, "runs", 0) + 1
        return self.runs

    def on_the_class(self):
        type(self).total += 1
        return self.total

    runs = {
        "instance": on_the_instance,
        "class": on_the_class,
        "iterator": lambda _: next(counter),
        "closure": lambda _: log.append(0) or len(log),
    }[place]
    return variant(total=0, rule=lambda self, bids: self.sale(bids, runs(self) > limit))


@pytest.mark.parametrize("place", ["instance", "class", "iterator", "closure"])
def test_a_rule_that_keeps_state_never_holds(place):
    with pytest.raises(arena.ArenaError, match="keeps state"):
        arena.check(counting(place, 37))
    late = counting(place, 10**9)
    assert "holds" not in verdicts(arena.check(late)).values()
    assert arena.clear(late, {"reports": [1, 2]}).checks[0].verdict == "no_violation_found"
    assert match(late, [1, 2], [1, 2]).verify().check("regret", 0).verdict == "no_violation_found"


def test_state_that_goes_round_in_a_cycle_is_noticed():
    def rule(self, bids):
        if bids not in ([3, 3], [4, 4]):
            return self.sale(bids)
        self.turn = not self.turn
        return ([0, 1], [0, bids[1]]) if self.turn else self.sale(bids)

    with pytest.raises(arena.ArenaError, match="keeps state"):
        arena.check(variant(turn=False, rule=rule))


def test_state_that_only_play_sets_is_noticed():
    def deal(self, draws):
        self.is_playing = True
        return Vickrey.deal(self, draws)

    kind = variant(is_playing=False, deal=deal, rule=lambda s, b: s.sale(b, s.is_playing))
    with pytest.raises(arena.ArenaError, match="keeps state"):
        arena.check(kind)


def any_bid_to_four(self, seat, bid):
    return Vickrey(self.params, self.seats).read_report(seat, bid)


@pytest.mark.parametrize(
    ("base", "members", "params"),
    [
        (Vickrey, {"read_report": any_bid_to_four, "reports": lambda *_: [0, 4]}, {}),
        (Vickrey, {"space": lambda *_: arena.Space(1, lambda _: 4)}, {}),
        (SecondPrice, {"reports": lambda *_: [0, 4]}, {"max_bid": 4}),
    ],
)
def test_a_search_of_fewer_reports_than_are_accepted_proves_nothing(base, members, params):
    kind = variant(base, **members)
    assert "holds" not in verdicts(arena.check(kind, params=params)).values()
    cleared = arena.clear(kind, {"reports": [4, 0]}, params=params)
    assert cleared.checks[0].verdict == "no_violation_found"
    assert match(kind, [4, 0], [4, 0]).verify().check("regret", 0).verdict == "no_violation_found"


def test_a_changed_vcg_is_not_certified_from_single_bids():
    kind = variant(Vcg, rule=lambda self, r: Vcg.rule(self, [each and each[-1:] for each in r]))
    found = arena.check(kind, params={"items": 2, "max_bid": 1}, seats=2)
    assert found.check(IC).verdict == "no_violation_found"


def test_a_claim_that_was_not_checked_fails_strict():
    result = CliRunner().invoke(app, ["check", "beauty_contest", "--strict"])
    assert (result.exit_code, "could not be checked" in result.output) == (1, True)
    assert CliRunner().invoke(app, ["check", "beauty_contest"]).exit_code == 0
    with pytest.raises(ConformanceError, match="cannot be checked"):
        check_conformance(variant(start=peeking_start), matches=1)


def test_a_cleared_rule_that_draws_names_its_seed_and_records_the_same_outcome():
    kind, case = variant(rule=noisy_price), {"reports": [4, 2]}
    assert len({arena.clear(kind, case).payments[0] for _ in range(40)}) == 2
    for _ in range(6):
        cleared = arena.clear(kind, case)
        assert arena.clear(kind, {**case, "seed": cleared.seed}).payments == cleared.payments
        assert cleared.record().outcome["payments"] == cleared.payments
