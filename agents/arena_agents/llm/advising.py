"""Asks a model to answer with a workflow's advice, and lets it redraft in `deal_or_no_deal`."""

from collections.abc import Awaitable, Callable
from fractions import Fraction

from arena import JsonObject, Turn
from arena.core.agent import Reply
from arena.core.errors import MalformedReply
from arena.core.repair import read_reply, repair_form
from arena_agents.classic.guidance import guidance
from arena_agents.deal_or_no_deal import workflow
from arena_agents.llm.options import ModelOptions

AnswerWith = Callable[[JsonObject], Awaitable[Reply]]
"""Asks the model for its answer, with these members added to the turn."""

_REDRAFT = (
    "Your draft has not been sent. Weigh `review` against `advice`. Answer with the same claim to "
    "send it, or with another to redraft."
)


async def advised(turn: Turn, options: ModelOptions, answer_with: AnswerWith) -> Reply:
    decay = Fraction(str(options.decay))
    is_split = turn.family == "claims"
    advice = workflow.advice(turn, decay) if is_split else guidance(turn)
    if not advice:
        return await answer_with({})
    answer = await answer_with({"advice": advice})
    if not is_split or turn.seating.wants_prose:
        return answer
    if not turn.attempt or "llm.redrafts" not in turn.memory:
        turn.memory["llm.redrafts"] = options.redrafts
    reviewed = None
    while left := turn.memory["llm.redrafts"]:
        try:
            draft = repair_form(read_reply(answer, may_repair=True)[0], turn.action_schema).action
        except MalformedReply:
            break  # the referee says what is wrong with it
        review = workflow.review(turn, draft, decay)
        if review in (None, reviewed):
            break
        reviewed, turn.memory["llm.redrafts"] = review, left - 1
        shown = {"action": draft, "review": review, "redrafts_left": left, "next": _REDRAFT}
        answer = await answer_with({"advice": advice, "draft": shown})
    return answer
