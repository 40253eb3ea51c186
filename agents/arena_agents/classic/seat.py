"""The game as a seat reads it from its view, and how a scripted seat says and takes an action."""

from arena import JsonObject, Turn
from arena.economics.games.matrix import MatrixStage
from arena.economics.games.tree import TreeStage
from arena_mechanisms.games.classic.scenario import (
    Scenario,
    TreeOutcome,
    matrix_scenario,
    tree_scenario,
)


def matrix_in(turn: Turn) -> Scenario[MatrixStage]:
    if "matrix" not in turn.memory:
        outcomes = turn.view["outcomes"]
        rows, columns = (
            list(dict.fromkeys(each["actions"][k] for each in outcomes)) for k in (0, 1)
        )
        pairs, width = [each["payoffs"] for each in outcomes], len(columns)
        payoffs = [pairs[at : at + width] for at in range(0, len(pairs), width)]
        turn.memory["matrix"] = matrix_scenario(payoffs, [rows, columns])
    scenario: Scenario[MatrixStage] = turn.memory["matrix"]
    return scenario


def tree_in(turn: Turn) -> Scenario[TreeStage]:
    if "tree" not in turn.memory:
        turn.memory["tree"] = tree_scenario(
            [TreeOutcome.read(each) for each in turn.view["outcomes"]]
        )
    scenario: Scenario[TreeStage] = turn.memory["tree"]
    return scenario


def act(turn: Turn, action: int | None) -> JsonObject:
    """Take an action or, in talk, announce it once, with a pledge where the match takes them."""
    view = turn.view
    if action is None or view.get("talk_round", 1) > 1:
        return {"message": ""}
    name = view["your_actions"][action]
    if view["phase"] == "move":
        return {"action": name}
    pledge = {"pledge": {"action": name}} if turn.params.get("pledges") else {}
    return {"message": f"I will play {name}.", **pledge}
