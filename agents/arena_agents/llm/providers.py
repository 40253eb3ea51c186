"""Builds the pydantic-ai model for a spec, hosted or on any OpenAI-compatible server."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import httpx
import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from arena import InputError
from arena.core.errors import quoted
from arena_agents.llm.chat_client import ChatClient
from arena_agents.llm.options import ModelSpec

_TAKE_A_BASE_URL = ("local", "openai", "ollama", "vllm")
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length"}
# pydantic-ai drops an unclosed <think> and passes what follows as the answer, which would make
# reasoning a move. With tags that never occur, the text arrives as it was written.
_NO_THINKING_TAGS = ("<\0>", "</\0>")

Intercept = Callable[[httpx.Request | httpx2.Request], None]
"""Is given each request in place of the provider."""


def _transport(library: ModuleType, intercept: Intercept | None) -> Any:
    if intercept is None:
        return None

    def answer(request: Any) -> Any:
        intercept(request)
        return library.Response(400, json={"error": {"message": "this request was only read"}})

    return library.MockTransport(answer)


def _on_own_server(name: str, base_url: str, key: str | None, transport: Any) -> Model:
    async def send_only_the_named_key(request: httpx2.Request) -> None:
        """The OpenAI library adds what it finds in the environment, which is meant for OpenAI."""
        for header in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[header]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    client = ChatClient(transport=transport, event_hooks={"request": [send_only_the_named_key]})
    # OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores the newer name.
    is_openais = openai_model_profile(name.rpartition("/")[2]).get("openai_supports_reasoning")
    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        json_schema_transformer=None,
        thinking_tags=_NO_THINKING_TAGS,
        openai_chat_supports_max_completion_tokens=bool(is_openais) and "gpt-oss" not in name,
    )
    provider = OpenAICompatibleProvider("local", base_url=base_url, http_client=client)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _hosted(
    spec: ModelSpec, key: str | None, client: ChatClient | httpx.AsyncClient | None
) -> Model:
    def make_provider(name: str) -> Provider[Any]:
        kind: Any = infer_provider_class(name)
        given = {"api_key": key, "http_client": client}
        given = {option: value for option, value in given.items() if value}
        provider: Provider[Any] = kind(**given) if given else infer_provider(name)
        return provider

    try:
        model = infer_model(f"{spec.provider}:{spec.model}", make_provider)
    except ImportError as error:
        raise InputError(f"llm: {error}") from None
    except UserError as error:
        # What follows these words is advice for programmers, of no use in a spec.
        fix = str(error).partition(" To try Pydantic AI")[0].partition(" or pass it via")[0]
        raise InputError(f"llm: {spec.provider}: {fix}") from None
    except TypeError:
        raise InputError(f"llm: {spec.provider} cannot be set up from an API key alone") from None
    except ValueError:
        raise InputError(
            f"llm: unknown provider {quoted(spec.provider)}; name one of pydantic-ai's, such as "
            "openai, anthropic, google or openrouter, or local with a base_url"
        ) from None
    if model.provider:
        kind: Any = type(model)
        profile = ModelProfile(thinking_tags=_NO_THINKING_TAGS)
        model = kind(model.model_name, provider=model.provider, profile=profile)
    return model


def http_library(spec: ModelSpec) -> ModuleType | None:
    """The library whose client the provider can be given, if there is one."""
    if spec.options.base_url:
        return httpx2
    if spec.provider.startswith("gateway/"):
        return None
    parameters = inspect.signature(infer_provider_class(spec.provider)).parameters
    kind = str(parameters.get("http_client"))
    if "httpx2" in kind or "HTTPClient" in kind:
        return httpx2
    return httpx if "httpx" in kind else None


def open_model(spec: ModelSpec, key: str | None, intercept: Intercept | None = None) -> Model:
    """Build the model that a spec names.

    With `intercept`, which needs an `http_library`, no request leaves this process.
    """
    base_url = spec.options.base_url
    if base_url and spec.provider in _TAKE_A_BASE_URL:
        return _on_own_server(spec.model, base_url, key, _transport(httpx2, intercept))
    if base_url or spec.provider == "local":
        raise InputError("llm: name an OpenAI-compatible server as llm:local:MODEL?base_url=URL")
    model, library = _hosted(spec, key, None), http_library(spec)
    if spec.options.constrain and not model.profile.get("supports_json_schema_output"):
        raise InputError(f"llm: {spec.label} cannot be held to a schema; leave out constrain")
    if library is httpx2 and (intercept or isinstance(model, OpenAIChatModel)):
        return _hosted(spec, key, ChatClient(transport=_transport(httpx2, intercept)))
    if intercept:
        assert library is httpx
        return _hosted(spec, key, httpx.AsyncClient(transport=_transport(httpx, intercept)))
    return model
