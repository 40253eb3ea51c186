"""How a provider can fail: what is worth waiting out, and what to tell the operator."""

import re

from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelEmptyResponseError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRateLimitError,
    ModelServerError,
    ModelUnavailableError,
)
from pydantic_ai.messages import ModelResponse

from arena.core.calls.redaction import Redactor
from arena.core.calls.relay import PROMPT_CUT

_MAX_DETAIL = 300
_PASSING_STATUSES = (408, 409, 429, *range(500, 600))
_PASSING = (ModelRateLimitError, ModelUnavailableError, ModelServerError, ModelEmptyResponseError)
# Reasons that compatible servers give, and that the library takes for an ordinary end.
_OTHER_FINISH_REASONS = {
    **dict.fromkeys(("error", "abort", "network_error", "insufficient_system_resource"), "error"),
    **dict.fromkeys(("sensitive", "guardrail_intervened", "safety"), "content_filter"),
    **dict.fromkeys(("max_tokens", "model_length", "model_context_window_exceeded"), "length"),
}
# Tokenizers split text about here before they merge anything, so each piece is at least a token.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}|[^\w\s]+")
_SMALLEST_WINDOW = 256


def seconds_to_wait(error: Exception, waits: int, was_reached: bool) -> float | None:
    """None unless the failure may pass. A spent quota is a 429 too, but does not."""
    if not isinstance(error, ModelAPIError) or isinstance(error, ModelQuotaExceededError):
        return None
    if isinstance(error, ModelHTTPError):
        may_pass = error.status_code in _PASSING_STATUSES
    elif isinstance(error, ModelConnectionError):
        # A server that has never been reached is more likely a wrong address than a restart.
        may_pass = was_reached or error.phase != "connect"
    else:
        may_pass = isinstance(error, _PASSING)
    if not may_pass:
        return None
    return 2.0**waits if error.retry_after is None else max(0.0, error.retry_after)


def describe(error: Exception, redactor: Redactor) -> str:
    status = error.status_code if isinstance(error, ModelHTTPError) else None
    if status == 401:
        # Such an answer often quotes part of the key.
        return "the provider refused access (HTTP 401); check the API key"
    if isinstance(error, ModelHTTPError) and status == 403:
        # This may be about the region, the model or the prompt, so the provider's words are kept.
        told = f"the provider refused the request (HTTP 403): {error.body}"
    else:
        told = f"the provider failed: {type(error).__name__}: {error}"
    return "".join(c if c.isprintable() else " " for c in redactor.error(told)[:_MAX_DETAIL])


def _was_cut_short(prompt: str, counted: int) -> bool:
    """Whether a server counts too few tokens to have read the whole prompt."""
    if counted < _SMALLEST_WINDOW:
        return False  # no context is that small, so the server does not really count
    fewest = len(_PIECE.findall(prompt))
    # A server that cuts keeps its whole window or half of it, and windows are powers of two.
    fills_a_window = any((counted + off).bit_count() == 1 for off in range(-5, 2))
    return counted < (fewest if fills_a_window else min(fewest * 0.8, len(prompt) / 5))


def finish_reason(response: ModelResponse, prompt: str) -> str | None:
    """Why a reply ended, in the library's words, or PROMPT_CUT."""
    if _was_cut_short(prompt, response.usage.input_tokens):
        return PROMPT_CUT
    given = str((response.provider_details or {}).get("finish_reason")).lower()
    return _OTHER_FINISH_REASONS.get(given, response.finish_reason)
