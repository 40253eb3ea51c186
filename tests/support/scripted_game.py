"""Built-in agents playing a game directly, with no referee and no store."""

from arena.core.agent import SeatContext, Turn
from arena.core.catalog import find_agent, find_mechanism
from arena.core.data import exact
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.testing.rollout import draws_for


def begin(name, params=None, seats=None, seed=0):
    rules, draws = configure(find_mechanism(name), exact(params or {}), seats), draws_for(seed)
    return Game(rules, rules.params.values or exact(rules.deal(draws)), draws)


def send(game, *actions):
    """Each action goes to the next seat that is awaited."""
    for action in actions:
        seat = next(seat for seat in game.actors if seat not in game.sent)
        game.act(seat, game.read(seat, exact(action)))
    return game


def play_out(game, agents, personas=None):
    """Gives each seat's actions, in order."""
    rules, sent = game.mechanism, [[] for _ in agents]
    params = rules.params.model_dump(mode="json", exclude={"values"})
    seatings = [
        SeatContext(
            "", rules.name, rules.family, seat, rules.seats, params, "", values, key.block()
        )
        for seat, values in enumerate(game.written_values)
        for key in [game.draws.private(f"agent/{seat}")]
    ]
    agents = [find_agent(agent) if isinstance(agent, str) else agent for agent in agents]
    while game.actors:
        for seat in game.actors:
            persona = (personas or {}).get(seat)
            turn = Turn(seatings[seat], game.turn, game.view(seat), None, persona=persona)
            sent[seat].append(agents[seat](turn))
            send(game, sent[seat][-1])
    return sent
