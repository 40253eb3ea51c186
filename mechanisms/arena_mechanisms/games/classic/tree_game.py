"""Games in which seats move in turn and see every move, after Hua et al. (2024)."""

from typing import Annotated

from pydantic import Field

from arena import SECRET, AnyDisplay, InputError, JsonObject
from arena.economics.games.stage import Path
from arena.economics.games.tree import TreeStage
from arena_mechanisms.games.classic.display import TreeDisplay
from arena_mechanisms.games.classic.game import ClassicGame
from arena_mechanisms.games.classic.named import TreeName, named_tree
from arena_mechanisms.games.classic.scenario import (
    MAX_OUTCOMES,
    Scenario,
    TreeOutcome,
    tree_scenario,
)
from arena_mechanisms.games.classic.state import ClassicParams, ClassicState


class TreeParams(ClassicParams):
    """The parameters of `tree_game`."""

    game: Annotated[TreeName | None, SECRET] = Field(
        default=None, description="A named game. With no outcomes either, escalation."
    )
    outcomes: Annotated[list[TreeOutcome] | None, SECRET] = Field(
        default=None,
        min_length=2,
        max_length=MAX_OUTCOMES,
        description="Your own game: each way that it can end, with the actions that lead there "
        "and Alice's and Bob's payoffs.",
    )


class TreeGame(ClassicGame[TreeParams, TreeStage]):
    """Two seats move in turn, and may talk before each move: Escalation, Monopoly or any tree."""

    name = "tree_game"
    params_type = TreeParams
    family = "tree"
    baseline = "backward_induction"
    outcome_noun = "path"

    def chosen_scenario(self) -> Scenario[TreeStage]:
        params = self.params
        if params.outcomes is None:
            if params.title is not None:
                raise InputError("a title is for your own game, which needs outcomes")
            return named_tree(params.game or "escalation")
        if params.game:
            raise InputError("outcomes make your own game, so leave out game")
        return tree_scenario(params.outcomes, params.title)

    def rules_of_a_round(self) -> str:
        return (
            "In a round you move one at a time, and both see every move. An outcome's `actions` "
            "are in order, and its `movers` are the seats that take them. `played` holds this "
            "round's actions so far, and the round ends when they are those of an outcome."
        )

    def described(self, scenario: Scenario[TreeStage], path: Path) -> JsonObject:
        movers = [scenario.stage.mover[path[:step]] for step in range(len(path))]
        return {"movers": movers, **scenario.outcome(path)}

    def view(self, state: ClassicState[TreeStage], seat: int) -> JsonObject:
        return {"played": state.scenario.spelled(state.path), **super().view(state, seat)}

    def display(self) -> AnyDisplay:
        return TreeDisplay(self)

    def solution(self, scenario: Scenario[TreeStage]) -> JsonObject:
        tree = scenario.stage
        return {
            "backward_induction": [
                {
                    "after": scenario.spelled(node),
                    "seat": tree.mover[node],
                    "action": scenario.names[node][action],
                }
                for node, action in sorted(tree.strategy.items())
            ]
        }
