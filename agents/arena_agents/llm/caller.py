"""Calling a model: its budget, its rate limits, its failures, and the record of each call."""

import asyncio
from functools import partial
from itertools import count

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelHTTPError,
    ModelOverloadedError,
    ModelQuotaExceededError,
    ModelRateLimitError,
)
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from arena.core.agent import NoAnswer, Turn
from arena.core.data import Json, JsonObject
from arena.core.relay import estimated_tokens, relayed, was_stopped
from arena_agents.llm.keys import key_redactor, named_key
from arena_agents.llm.options import Spec
from arena_agents.llm.providers import open_model
from arena_agents.llm.question import Question

MAX_WAITS = 5
MAX_WAITING_S = 120
_MAX_DETAIL = 300


def _without_length_limits(schema: Json) -> Json:
    """llama.cpp drops a whole schema that allows a long message. The referee checks lengths."""
    if isinstance(schema, list):
        return [_without_length_limits(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_length_limits(part)
        for key, part in schema.items()
        if not (key == "maxLength" and isinstance(part, int))
    }


def _seconds_to_wait(error: Exception, waits: int) -> float | None:
    """None unless the provider is only asking for patience. A spent quota is a 429 too."""
    if not isinstance(error, ModelAPIError) or isinstance(error, ModelQuotaExceededError):
        return None
    is_429 = isinstance(error, ModelHTTPError) and error.status_code == 429
    if not (is_429 or isinstance(error, ModelRateLimitError | ModelOverloadedError)):
        return None
    return 2.0**waits if error.retry_after is None else max(0.0, error.retry_after)


class Caller:
    """One for each agent, shared by all its seats and matches, which run on one event loop."""

    def __init__(self, spec: Spec) -> None:
        key = named_key(spec.options.key_env)
        self._spec = spec
        self._model = open_model(spec, key)
        self._redact = key_redactor(key)
        self._spent = 0
        # The library's own retries would sleep while the seat's clock ran.
        self._settings = ModelSettings(max_retries=0)
        if spec.options.temperature is not None:
            self._settings["temperature"] = spec.options.temperature
        if spec.options.max_tokens is not None:
            self._settings["max_tokens"] = spec.options.max_tokens

    async def ask(self, turn: Turn, question: Question) -> str | None:
        hide, spec = self._redact.text, self._spec
        settings = spec.options.model_dump(exclude={"persona", "base_url", "key_env"})
        turn.attach(
            "model_request",
            {
                "role": question.role,
                "provider": spec.provider,
                "model": hide(spec.model),
                "settings": settings,
                "system": hide(question.system),
                "prompt": hide(question.prompt),
            },
        )
        asked = f"{question.system}\n{question.prompt}"
        reply = await relayed(turn, asked, partial(self._reply, turn, question))
        turn.attach("model_reply", reply)
        if was_stopped(reply):
            raise NoAnswer("provider", f"the provider ended the reply: {reply['finish_reason']}")
        return None if reply["finish_reason"] == "length" else str(reply["text"])

    async def _reply(self, turn: Turn, question: Question) -> JsonObject:
        hide, response = self._redact.text, await self._request_patiently(turn, question)
        usage = response.usage
        return {
            "role": question.role,
            "model": hide(response.model_name or ""),
            "text": hide(response.text or ""),
            "reasoning": hide(response.thinking or ""),
            "finish_reason": response.finish_reason,
            "usage": {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens},
        }

    async def _request_patiently(self, turn: Turn, question: Question) -> ModelResponse:
        budget, waited, tries = self._spec.options.budget, 0.0, count()
        while budget is None or self._spent < budget:
            try:
                return await self._request(question)
            except Exception as error:  # each provider's library has errors of its own
                waits = next(tries)
                seconds = _seconds_to_wait(error, waits)
                if seconds is None or waits == MAX_WAITS or waited + seconds > MAX_WAITING_S:
                    failure = self._describe(error)
                    break
            waited += seconds
            turn.stop_clock(seconds)
            turn.attach("rate_limit", {"role": question.role, "seconds": seconds})
            await asyncio.sleep(seconds)
        else:
            failure = f"its budget of {budget:,} tokens is spent"
        raise NoAnswer("provider", failure)  # out here it has no context, which might hold a key

    async def _request(self, question: Question) -> ModelResponse:
        system = [SystemPromptPart(question.system)] if question.system else []
        request = ModelRequest(parts=[*system, UserPromptPart(question.prompt)])
        output = ModelRequestParameters()
        if question.schema and self._spec.options.constrain:
            form = OutputObjectDefinition(_without_length_limits(question.schema), name="action")
            output = ModelRequestParameters(output_mode="native", output_object=form)
        # Charged in advance, so that calls under way and calls cut off by a deadline count too.
        advance = estimated_tokens(question.system, question.prompt)
        self._spent += advance
        try:
            response = await model_request(
                self._model,
                [request],
                model_settings=self._settings,
                model_request_parameters=output,
            )
        except Exception:
            self._spent -= advance
            raise
        used = response.usage.total_tokens
        self._spent += used - advance if used else estimated_tokens(response.text or "")
        return response

    def _describe(self, error: Exception) -> str:
        if isinstance(error, ModelHTTPError) and error.status_code in (401, 403):
            # Such an answer often quotes part of the key, which no search would find.
            return f"the provider refused access (HTTP {error.status_code}); check the API key"
        detail = self._redact.error(f"{type(error).__name__}: {error}")[:_MAX_DETAIL]
        return "the provider failed: " + "".join(c if c.isprintable() else " " for c in detail)
