"""Stakeholder games played with no referee or store."""

from arena.client.scenarios import read_scenario
from arena.core.agent import SeatContext, Turn
from arena.core.catalog import find_agent
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.testing.rollout import draws_for
from arena_mechanisms.stakeholders.game import Stakeholders
from tests.support.reference import reference, reference_path


def begin(seed=0, seats=None, **params):
    rules, draws = configure(Stakeholders, params, seats), draws_for(seed)
    return Game(rules, rules.params.values or rules.deal(draws), draws)


def send(game, **action):
    game.act(game.actors[0], game.read(game.actors[0], action))


def facts_of(game):
    return game.mechanism.analyze(game.values, game.draws).facts


def play_out(game, spec):
    rules, agent = game.mechanism, find_agent(spec)
    params = rules.params.model_dump(exclude=rules.params.secret_names())
    known = [rules.name, rules.family]
    keys = [game.draws.private(f"agent/{seat}").block() for seat in range(rules.seats)]
    seatings = [
        SeatContext("", *known, seat, rules.seats, params, "", game.written_values[seat], key)
        for seat, key in enumerate(keys)
    ]
    while game.actors:
        for seat in game.actors:
            action = agent(Turn(seatings[seat], game.turn, game.view(seat), None))
            game.act(seat, game.read(seat, action))
    return game.outcome()


def reference_game(name, thresholds=None, **params):
    """One of the original benchmark's games, with the opening that its folder lacks."""
    read = read_scenario("stakeholders", reference_path(f"stakeholders/games/{name}"))
    opening = reference("stakeholders/expected.json")["games"][name]["initial_deal"]
    read["setting"]["opening"] = opening
    return begin(**{**read, "incentives": "cooperative", "thresholds": thresholds, **params})
