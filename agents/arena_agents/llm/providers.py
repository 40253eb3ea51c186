"""From a spec to a pydantic-ai model: hosted, or on any OpenAI-compatible server."""

from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from arena.core.errors import InputError, quoted
from arena_agents.llm.options import Spec

_TAKE_A_BASE_URL = ("local", "openai", "ollama", "vllm")
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length"}
_TIMEOUT = httpx2.Timeout(600, connect=10)
# pydantic-ai drops an unclosed <think> and passes what follows as the answer, which would make
# reasoning a move. With tags that never occur, the text arrives as it was written.
_NO_THINKING_TAGS = ("<\0>", "</\0>")


def _on_own_server(name: str, base_url: str, key: str | None) -> Model:
    async def send_only_the_named_key(request: httpx2.Request) -> None:
        """The OpenAI library adds what it finds in the environment, which is meant for OpenAI."""
        for header in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[header]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    client = httpx2.AsyncClient(
        timeout=_TIMEOUT, event_hooks={"request": [send_only_the_named_key]}
    )
    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        json_schema_transformer=None,
        thinking_tags=_NO_THINKING_TAGS,
        openai_chat_supports_max_completion_tokens=False,
    )
    provider = OpenAICompatibleProvider("local", base_url=base_url, http_client=client)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _hosted(spec: Spec, key: str | None) -> Model:
    def make_provider(name: str) -> Provider[Any]:
        kind: Any = infer_provider_class(name)
        provider: Provider[Any] = kind(api_key=key) if key else infer_provider(name)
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
    if isinstance(model, OpenAIChatModel) and model.provider:
        profile = OpenAIModelProfile(thinking_tags=_NO_THINKING_TAGS)
        return type(model)(model.model_name, provider=model.provider, profile=profile)
    return model


def open_model(spec: Spec, key: str | None) -> Model:
    base_url = spec.options.base_url
    if base_url and spec.provider in _TAKE_A_BASE_URL:
        return _on_own_server(spec.model, base_url, key)
    if base_url or spec.provider == "local":
        raise InputError("llm: name an OpenAI-compatible server as llm:local:MODEL?base_url=URL")
    model = _hosted(spec, key)
    if spec.options.constrain and not model.profile.get("supports_json_schema_output"):
        raise InputError(f"llm: {spec.label} cannot be held to a schema; leave out constrain")
    return model
