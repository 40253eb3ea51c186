"""The steps of two workflows, as advice for a model.

As in Hua et al. (2024), the program orders the steps and the model makes each comparison.
"""

from arena import JsonObject, Turn
from arena.economics.games.stage import Path
from arena_agents.classic.seat import matrix_in, tree_in
from arena_mechanisms.games.classic.scenario import ROLES

_HOW = "Work through these steps in order before you answer. They are advice about one round."

_CONDENSE = (
    "List the outcomes that you chose both as the other's best reply and as your own. In those, "
    "nobody gains by changing alone. If there is one, plan your action in it. If there are "
    "several, prefer one that is best for both, and otherwise try to agree on one. If there is "
    "none, mix your actions so that the other has no clear best reply."
)


def _advice(steps: list[JsonObject]) -> JsonObject:
    return {"how": _HOW, "steps": [{"step": at, **step} for at, step in enumerate(steps, 1)]}


def _comparison(situation: str, chooser: int, options: list[JsonObject]) -> JsonObject:
    question = f"{situation}, which option pays {ROLES[chooser]} most?"
    return {"question": question, "chooser": chooser, "options": options}


def scan_steps(turn: Turn) -> JsonObject:
    """The other's best reply to each own action, then the own best reply to each of the other's."""
    scenario, steps = matrix_in(turn), []
    for first in (turn.seat, 1 - turn.seat):
        replies = scenario.stage.actions[1 - first]
        for action, name in enumerate(scenario.options((), first)):
            cells = [(action, reply) if first == 0 else (reply, action) for reply in replies]
            options = [scenario.outcome(cell) for cell in cells]
            step = _comparison(f"If {ROLES[first]} plays {name}", 1 - first, options)
            steps.append({**step, "question": f"{step['question']} Keep all that tie."})
    return _advice([*steps, {"question": _CONDENSE}])


def induction_steps(turn: Turn) -> JsonObject:
    """Each move that may still come, deepest first. The last step is the move that is due."""
    scenario = tree_in(turn)
    tree, now = scenario.stage, scenario.path_of(turn.view["played"])
    nodes = [node for node in tree.nodes if node[: len(now)] == now]
    step_of = {node: at for at, node in enumerate(nodes, 1)}

    def option(child: Path) -> JsonObject:
        action = {"action": scenario.names[child[:-1]][child[-1]]}
        if child in step_of:
            return {**action, "payoffs_chosen_in_step": step_of[child]}
        return {**action, "payoffs": scenario.outcome(child)["payoffs"]}

    def step(node: Path) -> JsonObject:
        situation = f"After {', '.join(scenario.spelled(node))}" if node else "At the start"
        return _comparison(situation, tree.mover[node], list(map(option, tree.children[node])))

    plan = "Plan to take, wherever you move, the action that you chose for yourself in that step."
    return _advice([*map(step, nodes), {"question": plan}])


def guidance(turn: Turn) -> JsonObject | None:
    """Return the steps for this turn's game, or None if it has no workflow."""
    advise = {"matrix": scan_steps, "tree": induction_steps}.get(turn.family)
    return advise(turn) if advise else None
