from arena.core.agent import Turn
from arena.core.data import JsonObject
from arena.core.schemas import sample


def random(turn: Turn) -> JsonObject:
    """Sends any action that fits the schema, whatever it is worth."""
    if turn.attempt:
        return turn.example_action  # the rules forbid more than the schema says
    action: JsonObject = sample(turn.action_schema, turn.chance())
    return action
