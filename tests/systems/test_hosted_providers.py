"""What Anthropic's and Google's libraries, which are slow to load, really send to a mock."""

import json

import pytest

import arena
from arena.client.players import load_player
from tests.agents.llm.test_llm import KEY, auction, bid_in
from tests.support.mock_model import MockModel, Response, failure

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

CLAUDE, GEMINI = "llm:anthropic:claude-sonnet-4-5", "llm:google:gemini-2.5-flash"
WEIGHED, BID = 'Try {"bid": 88}? No.', '{"bid": 7}'


@pytest.fixture
def model(monkeypatch):
    with MockModel() as mock:
        for variable in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"):
            monkeypatch.setenv(variable, mock.url)
        for variable in ("ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
            monkeypatch.setenv(variable, KEY)
        yield mock


@pytest.mark.parametrize(
    ("spec", "dropped"),
    [
        (f"{CLAUDE}?temperature=0.2&max_tokens=99", "temperature"),
        (f"{CLAUDE}?seed=1", "seed"),
        (GEMINI + '?extra_body={"a": 1}', "extra_body"),
    ],
)
def test_an_option_that_the_library_drops_is_refused_before_any_call(model, spec, dropped):
    with pytest.raises(arena.InputError, match=f"would not be sent {dropped} as given"):
        load_player(spec)
    assert model.requests == []


def test_anthropic_is_sent_the_effort_is_waited_for_and_its_thinking_is_not_read(model):
    content = [
        {"type": "thinking", "thinking": WEIGHED, "signature": "s"},
        {"type": "text", "text": BID},
    ]
    answer = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content}
    answer |= {"stop_reason": "end_turn", "usage": {"input_tokens": 9, "output_tokens": 9}}
    model.replies = [failure(500, retry_after=0), Response(200, answer)]
    assert bid_in(auction(f"{CLAUDE}?reasoning_effort=low&max_tokens=9000")) == 7
    assert model.requests[0]["thinking"]["budget_tokens"] > 0


def test_google_is_sent_the_settings_is_waited_for_and_its_thoughts_are_not_read(model):
    content = {"role": "model", "parts": [{"text": WEIGHED, "thought": True}, {"text": BID}]}
    answer = {"candidates": [{"content": content, "finishReason": "STOP"}]}
    model.replies = [failure(500, retry_after=0, code=500), Response(200, answer)]
    assert bid_in(auction(f"{GEMINI}?seed=3&top_p=0.5")) == 7
    assert all(each in json.dumps(model.requests[0]) for each in ('"seed": 3', '"topP": 0.5'))
