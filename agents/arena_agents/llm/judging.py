"""Asks a model to judge a match. The rubric is the system prompt, and seats' words stay fenced."""

from arena import Turn
from arena.core.calls.prompt import fenced
from arena.core.reasoning import after_opening_reasoning
from arena_agents.llm.question import Ask, Question

_AGAIN = " Your last answer was refused; `refusal` says why."


async def give_opinion(turn: Turn, ask: Ask) -> str:
    data = {"record": turn.view, "answer_schema": turn.action_schema}
    system = turn.rules + (_AGAIN if turn.refusal else "")
    prompt = fenced({**data, "refusal": turn.refusal} if turn.refusal else data)
    said = await ask(turn, Question("judge", system, prompt, turn.action_schema))
    return after_opening_reasoning(said or "")
