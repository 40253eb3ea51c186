"""Conquest with no referee: boards set by hand, and agents played directly."""

import orjson

from arena.core.agent import SeatContext, Turn
from arena.core.catalog import find_agent
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.testing.rollout import draws_for
from arena_mechanisms.games.conquest.game import Conquest
from arena_mechanisms.games.conquest.params import PLAYERS
from arena_mechanisms.games.conquest.state import ConquestState

END = {"type": "end_turn"}
OWNERS = {
    **dict.fromkeys(("NW1", "NW2", "NW3"), "Red"),
    **dict.fromkeys(("SW1", "SW2", "SW3"), "Blue"),
    **dict.fromkeys(("NE1", "NE2", "Y"), "Green"),
    **dict.fromkeys(("SE1", "SE2", "X"), "Yellow"),
}
"""Red sees SW1 (Blue), NE1 (Green) and X (Yellow), and nothing else of the others."""


def dealt(seed=0, seats=None, **params):
    rules, draws = configure(Conquest, params, seats), draws_for(seed)
    return Game(rules, rules.params.values or rules.deal(draws), draws)


def arranged(stacks=(), **params):
    """Red, Blue, Green and Yellow move in that order, and Red has placed its troops."""
    usual = {"peace_rounds": 0, "values": ["NW+SE", "SW+NE", "SW+NE", "NW+SE"]}
    game = dealt(**usual | params)
    state = game.state = ConquestState(
        game.mechanism.params, game.state.objectives, list(PLAYERS[:4]), OWNERS, game.draws
    )
    for name, (owner, troops) in dict(stacks).items():
        state.troops_raised += troops - state.board.troops(name)
        state.board.put(name, owner, troops)
    state.allowance.reinforcements = 0
    game.actors = game.mechanism.actors(state)
    return game


def send(game, *actions):
    for action in actions:
        (seat,) = game.actors
        game.act(seat, game.read(seat, action))


def attack(source, target, **rest):
    return {"type": "attack", "source": source, "target": target, **rest}


def support(territory, troops):
    return {"type": "support", "territory": territory, "troops": troops}


def talk_to(partner):
    return {"type": "negotiate", "partner": partner}


def propose(*items, **rest):
    return {"type": "propose", "items": list(items), **rest}


def conquer(game, source, target, **rest):
    while game.state.board.owner(target) != game.state.board.owner(source):
        send(game, attack(source, target, **rest))


def next_turn_of(game, player):
    """End turns until the player's next one, and place its troops on its largest stack."""
    state = game.state
    send(game, END)
    while state.mover != player:
        send(game, END)
    stack, troops = state.board.largest_stack(player), state.allowance.reinforcements
    send(game, {"type": "reinforce", "territory": stack, "troops": troops})


def play_out(game, agents):
    """Any illegal move raises. Returns the actions, each with its seat."""
    params, moves = game.mechanism.params.model_dump(mode="json"), []
    agents = [find_agent(each) if isinstance(each, str) else each for each in agents]
    seatings = [
        SeatContext("", "conquest", "conquest", seat, len(agents), params, "", values, key.block())
        for seat, values in enumerate(game.written_values)
        for key in [game.draws.private(f"agent/{seat}")]
    ]
    while game.actors:
        (seat,) = game.actors
        view = orjson.loads(orjson.dumps(game.view(seat)))
        moves.append((seat, agents[seat](Turn(seatings[seat], game.turn, view, None))))
        send(game, moves[-1][1])
    return moves
