"""Every verdict on small random games of two turns, against a brute force over pure strategies."""

import random
from collections import Counter
from itertools import product

import arena
from arena.core.mechanism import configure
from arena.economics.strategies.plays import BAYESIAN, DOMINANT, EX_POST, OBVIOUS, RATIONAL
from arena.economics.strategies.search import StrategySearch
from arena.economics.strategies.simulation import sincere_strategy
from arena.verifier.counterexample_seeds import seeded_draws

GAMES = 40
BITS = (0, 1)
DEALS = list(product(BITS, BITS))


class Table:
    """Two seats each have a bit, and send a bit twice. In between, a coin may be tossed.

    Sending one's own bit earns a bonus, which random slips in the payoffs may outweigh. Each seat
    may or may not see the other's first bit, and the coin.
    """

    def __init__(self, seed, chance):
        self.coins = BITS if seed % 2 else (0,)
        self.sees_other, self.sees_coin = ([chance.random() < 0.6 for _ in BITS] for _ in BITS)
        self.spite, self.bonus = chance.choice([0, 0, 1, 3]), chance.choice([0, 1, 2, 2])
        self.slips = {}
        for _ in range(chance.choice([0, 1, 1, 2, 3])):
            seat, value, *bits = (chance.choice(BITS) for _ in range(6))
            size = chance.choice([-3, -1, 1, 3, 5])
            self.slips[seat, value, tuple(bits), 0] = size
            self.slips[seat, value, tuple(bits), 1] = chance.choice([-size, -size, 0])

    def seen(self, seat, first, coin):
        return first[1 - seat] * self.sees_other[seat], coin * self.sees_coin[seat]

    def payoff(self, seat, value, bits, coin):
        own = self.bonus * bits[seat::2].count(value) - self.spite * bits[3 - seat]
        return own + self.slips.get((seat, value, tuple(bits), coin), 0)


def mechanism_of(table):
    class Bits(arena.Mechanism):
        name, silence = "bits", "the seat sends 0"

        def rules(self):
            return "Send a bit, twice."

        def deal(self, draws):
            return [draws.private(f"bit/{seat}").choice(BITS) for seat in BITS]

        def read_values(self, seat, values):
            return values

        def start(self, values, draws):
            return {"bits": [], "coin": 0}

        def actors(self, state):
            return BITS if len(state["bits"]) < 4 else ()

        def view(self, state, seat):
            return {"seen": state["bits"] and table.seen(seat, state["bits"], state["coin"])}

        def action_schema(self, seat, view):
            return arena.closed_object({"bit": {"enum": [0, 1]}})

        def example_action(self, seat, view):
            return {"bit": 0}

        def default_action(self, state, seat):
            return {"bit": 0}

        def read(self, state, seat, action):
            if action.get("bit") not in BITS:
                raise arena.InputError("send a bit")
            return action["bit"]

        def apply(self, state, actions, draws):
            if not state["bits"] and len(table.coins) > 1:
                state["coin"] = draws.public("coin").choice(BITS)
            state["bits"] += actions.values()

        def settle(self, state):
            return arena.Settlement(summary=dict(state))

        def utility(self, seat, values, share):
            return table.payoff(seat, values, share.summary["bits"], share.summary["coin"])

        def sincere_action(self, seat, view, values):
            return {"bit": values}

    return Bits


class BruteForce:
    """A pure strategy is a first bit, and a second bit for each of the four things to be seen."""

    def __init__(self, table):
        self.table = table
        self.plans = [(first, dict(zip(DEALS, rest, strict=True))) for first, *rest in self.bits(5)]

    @staticmethod
    def bits(count):
        return product(BITS, repeat=count)

    @staticmethod
    def sincere(value):
        return value, dict.fromkeys(DEALS, value)

    def total(self, seat, value, own, rival):
        """The sum over the coin's sides, which compares as the mean does."""
        plans = (own, rival) if seat == 0 else (rival, own)
        first, table, total = [plan[0] for plan in plans], self.table, 0
        for coin in table.coins:
            second = [plans[each][1][table.seen(each, first, coin)] for each in BITS]
            total += table.payoff(seat, value, first + second, coin)
        return total

    def is_best(self, seat, value, rivals):
        def against_all(plan):
            return sum(self.total(seat, value, plan, rival) for rival in rivals)

        return max(map(against_all, self.plans)) == against_all(self.sincere(value))

    def endings(self, seat, value):
        """Each ending's own first bit, what the seat then sees, its second bit, and its payoff."""
        table = self.table
        for bits, coin in product(self.bits(4), table.coins):
            payoff = table.payoff(seat, value, list(bits), coin)
            yield bits[seat], table.seen(seat, bits, coin), bits[2 + seat], payoff

    def is_obvious(self, seat, value):
        endings = list(self.endings(seat, value))
        honest = [(seen, u) for one, seen, two, u in endings if one == two == value]
        return all(
            other <= u
            for seen, u in honest
            for one, other_seen, two, other in endings
            if one != value or (two != value and other_seen == seen)
        )

    def truths(self):
        honest = [self.sincere(value) for value in BITS]
        return {
            DOMINANT: all(self.is_best(*own, [plan]) for own in DEALS for plan in self.plans),
            EX_POST: all(self.is_best(*own, [plan]) for own in DEALS for plan in honest),
            BAYESIAN: all(self.is_best(*own, honest) for own in DEALS),
            OBVIOUS: all(self.is_obvious(*own) for own in DEALS),
            RATIONAL: all(
                u >= 0
                for seat, value in DEALS
                for one, _, two, u in self.endings(seat, value)
                if one == two == value
            ),
        }


def test_proofs_and_searches_agree_with_brute_force():
    seen, searched = Counter(), Counter()
    for seed in range(GAMES):
        table = Table(seed, random.Random(seed))
        kind, truths = mechanism_of(table), BruteForce(table).truths()
        verdicts = {check.name: check.verdict for check in arena.check(kind).checks}
        assert verdicts == {n: "holds" if t else "violated" for n, t in truths.items()}, seed
        rules = configure(kind, {})
        search = StrategySearch(rules, sincere_strategy(rules), seeded_draws, [""], 2500)
        search.run()
        assert not any(truths[name] for name in search.found), seed
        seen.update(truths.items())
        searched.update(search.found.keys())
        seen["ex post alone"] += truths[EX_POST] and not truths[DOMINANT]
        seen["Bayes-Nash alone"] += truths[BAYESIAN] and not truths[EX_POST]
    assert len(seen) == 2 * len(truths) + 2
    assert min(seen.values()) > 0, "some verdict never came up"
    assert searched.keys() == truths.keys()


def test_a_match_refutes_only_what_the_brute_force_does():
    refuted = 0
    for seed in range(0, GAMES, 2):
        table = Table(seed, random.Random(seed))
        check = arena.play(mechanism_of(table), seed=seed).verify().check(DOMINANT)
        assert check.verdict in ("violated", "no_violation_found")
        if check.verdict == "violated":
            assert not BruteForce(table).truths()[EX_POST], seed
            refuted += 1
    assert refuted
