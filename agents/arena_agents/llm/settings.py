"""A spec's options as the library's settings, and the check that each one is really sent."""

import asyncio
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

import httpx
import httpx2
import orjson
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest
from pydantic_ai.settings import ModelSettings

from arena import InputError, Json, JsonObject
from arena_agents.llm.options import EFFORTS, ModelSpec
from arena_agents.llm.providers import http_library, open_model

Leaves = set[tuple[str, object]]
"""Each plain value in a request, with the path that leads to it."""


def library_settings(spec: ModelSpec, given: JsonObject) -> ModelSettings:
    # The library's own retries would sleep while the seat's clock ran.
    settings: dict[str, Any] = {**given, "max_retries": 0}
    if effort := settings.pop("reasoning_effort", None):
        if spec.options.base_url:  # the library cannot tell from a name whether such a model thinks
            settings["openai_reasoning_effort"] = effort
        else:
            settings["thinking"] = effort != "none" and effort
    if spec.options.base_url and "top_k" in settings:  # OpenAI's own API has none
        settings["extra_body"] = {"top_k": settings.pop("top_k"), **settings.get("extra_body", {})}
    return cast(ModelSettings, settings)


def _leaves(value: Json, path: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}/{step}")
    else:
        yield path, value.lower() if isinstance(value, str) else value


def _is_sent(name: str, value: Json, added: Leaves) -> bool:
    """Whether an option arrives as it was given, going by what it adds to a request."""
    values = {each for _, each in added}
    if name == "reasoning_effort":  # some providers take a number of tokens in place of a word
        return bool(values) and values.intersection(EFFORTS) <= {value}
    return value in values if type(value) in (int, float) else bool(values)


async def _unsent(spec: ModelSpec, key: str | None) -> list[str] | None:
    requests: list[Leaves] = []

    def keep(request: httpx.Request | httpx2.Request) -> None:
        features = {name: text for name, text in request.headers.items() if "beta" in name}
        requests.append({*_leaves([orjson.loads(request.content), features])})

    model, given = open_model(spec, key, keep), spec.settings

    async def request_with(settings: JsonObject) -> Leaves:
        requests.clear()
        with suppress(Exception):  # each library has its own error for a request that is refused
            question = [ModelRequest.user_text_prompt("Hello.")]
            await model_request(model, question, model_settings=library_settings(spec, settings))
        return requests[-1] if requests else set()

    if not (whole := await request_with(given)):
        return list(given) if await request_with({}) else None
    unsent = []
    for name, value in given.items():
        without = await request_with({each: given[each] for each in given if each != name})
        if not _is_sent(name, value, whole - without):
            unsent.append(name)
    return unsent


def check_settings(spec: ModelSpec, key: str | None) -> bool:
    """Refuse an option that the library would drop or change. False if that cannot be seen.

    The library builds its real request, with and without each option, for a transport that keeps
    the request and sends nothing.
    """
    if not spec.settings:
        return True
    if http_library(spec) is None:
        return False
    # The caller may be inside an event loop already.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(1) as thread:
        unsent = thread.submit(asyncio.run, _unsent(spec, key)).result()
    if unsent:
        raise InputError(
            f"llm: {spec.label} would not be sent {' or '.join(unsent)} as given, because its "
            "provider does not take that for this model, or beside the other options; leave it out"
        )
    return unsent is not None
