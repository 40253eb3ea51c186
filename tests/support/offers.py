"""Playing `alternating_offers` with no referee and no store."""

from arena.core.agent import SeatContext, Turn
from arena.core.catalog import find_agent
from arena.core.data import exact
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.testing.rollout import draws_for
from arena_mechanisms.bargaining.alternating_offers.game import AlternatingOffers


def begin(params, seats=None, seed=0):
    rules, draws = configure(AlternatingOffers, exact(params), seats), draws_for(seed)
    return Game(rules, rules.params.values or rules.deal(draws), draws)


def send(game, *actions):
    for action in actions:
        game.act(game.actors[0], game.read(game.actors[0], action))
    return game


def play_out(params, agents, seed=0):
    """The outcome, and each seat's actions. No built-in agent may risk a loss."""
    game = begin(params, len(agents), seed)
    rules, public = game.mechanism, game.mechanism.params.model_dump(exclude={"values"})
    seatings = [
        SeatContext("", rules.name, rules.family, seat, rules.seats, public, "", values, b"key")
        for seat, values in enumerate(game.written_values)
    ]
    players = [find_agent(agent) if isinstance(agent, str) else agent for agent in agents]
    actions = [[] for _ in agents]
    while game.actors:
        (seat,) = game.actors
        actions[seat].append(players[seat](Turn(seatings[seat], game.turn, game.view(seat), None)))
        action = game.read(seat, actions[seat][-1])
        if isinstance(agents[seat], str):
            assert not rules.risk(game.state, seat, game.values[seat], action)
        game.act(seat, action)
    return game.outcome(), actions


def one_issue(*scores, **shared):
    """Each party's scores for the options a, b, c and so on."""
    options = list("abcdefghijk"[: len(scores[0])])
    values = [{"scores": {"x": dict(zip(options, each, strict=True))}, **shared} for each in scores]
    return {"issues": [{"name": "x", "options": options}], "values": values}


def offer(option):
    return {"type": "offer", "deal": {"x": option}}


def accept(number):
    return {"type": "accept", "offer": number}
