"""An HTTP client that evens out how servers differ from OpenAI's chat API."""

from typing import Any

import httpx2
import orjson

from arena import Json, JsonObject

_TIMEOUT = httpx2.Timeout(600, connect=10)
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")
_OF_THE_OLD_BODY = ("content-length", "content-encoding", "transfer-encoding")


def _status_of(error: Json) -> int | None:
    """The HTTP status that an error inside a body stands for, if it says."""
    members = error if isinstance(error, dict) else {"message": error}
    for code in (str(members.get(key)) for key in ("code", "status", "status_code")):
        if code.isdecimal() and len(code) == 3 and code[0] in "45":
            return int(code)
    words = str(error).lower().replace("_", " ")
    if "rate limit" in words or "too many requests" in words:
        return 429
    return 400 if "invalid request" in words or "insufficient quota" in words else None


def _filled_in(body: JsonObject) -> JsonObject:
    """The completion with the members that say nothing of the answer, which proxies leave out."""
    body = {**body, "object": "chat.completion", "choices": body.get("choices") or []}
    body |= {"id": str(body.get("id") or ""), "model": body.get("model") or ""}
    body["created"] = body["created"] if type(body.get("created")) is int else 0
    if isinstance(usage := body.get("usage"), dict):
        body["usage"] = usage | {count: usage.get(count) or 0 for count in _COUNTS}
    for index, choice in enumerate(body["choices"]):
        if isinstance(choice, dict):
            choice["index"] = index
            choice["message"] = {**(choice.get("message") or {}), "role": "assistant"}
            if choice.get("error"):
                choice["finish_reason"] = "error"
    return body


def _evened_out(body: Json) -> tuple[int, Json]:
    """The status and the body that OpenAI would have sent in place of this HTTP 200."""
    match body:
        case {"error": error} if error:
            return _status_of(error) or 502, {"error": error}
        case {"choices": [{"error": error}, *_]} if error and (status := _status_of(error)):
            return status, {"error": error}
        case {"choices": None | []} | {"choices": [{"message": dict()}, *_]}:
            return 200, _filled_in(body)
        case {"choices": [{"finish_reason": "error" | "content_filter"}, *_]}:
            return 200, _filled_in(body)
    return 200, body


def _with_newer_limit(request: httpx2.Request) -> httpx2.Request:
    body = orjson.loads(request.content)
    if "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    headers = {name: text for name, text in request.headers.items() if name not in _OF_THE_OLD_BODY}
    return httpx2.Request(
        request.method, request.url, headers=headers, json=body, extensions=request.extensions
    )


class ChatClient(httpx2.AsyncClient):
    """The client that the OpenAI library is given, so that its own handling of errors applies."""

    def __init__(self, **options: Any) -> None:
        super().__init__(timeout=_TIMEOUT, **options)
        self._wants_newer_limit = False

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if options.get("stream") or not request.url.path.endswith("/chat/completions"):
            return await super().send(request, **options)
        is_rewritten = self._wants_newer_limit
        sent = _with_newer_limit(request) if is_rewritten else request
        response = await super().send(sent, **options)
        # A reasoning model may have any name behind a gateway, so only its refusal tells.
        is_refused = response.status_code == 400 and "max_completion_tokens" in response.text
        if is_refused and not is_rewritten and "max_tokens" in orjson.loads(request.content):
            self._wants_newer_limit = True
            return await self.send(request, **options)
        if response.status_code != 200:
            return response
        try:
            status, body = _evened_out(orjson.loads(response.content))
        except orjson.JSONDecodeError:
            return response
        headers = [each for each in response.headers.items() if each[0] not in _OF_THE_OLD_BODY]
        return httpx2.Response(status, headers=headers, json=body, request=request)
