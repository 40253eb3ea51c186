"""What really goes to a provider, and what is made of the odd things that come back."""

import asyncio
import json

import pytest

import arena
from arena.client.players import load_player
from arena_agents.llm import caller
from tests.agents.llm.test_llm import KEY, attached, auction, bid_in, first_seat
from tests.support.agents import sends
from tests.support.mock_model import HANG_UP, MockModel, Response, completion, failure

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

BID = '{"bid": 7}'


@pytest.fixture
def model(monkeypatch):
    """OpenAI's library is pointed at the mock, and no wait is sat out."""
    with MockModel() as mock:
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setattr(caller, "sleep", lambda _: asyncio.sleep(0))
        yield mock


def changed(reply, **members):
    return Response(200, {**reply.body, **members})


@pytest.mark.parametrize(
    "reply",
    [
        *(failure(status) for status in (408, 409, 500, 502, 503, 504, 529)),
        HANG_UP,
        changed(completion(BID), choices=[]),
        changed(completion(BID), choices=None),
        Response(200, {"error": {"code": 429, "message": "upstream is busy"}}),
        Response(200, {"error": {"code": "rate_limit_exceeded"}}),
        Response(
            200, {"choices": [{"error": {"code": 502}, "message": {"content": '{"bid": 9}'}}]}
        ),
    ],
)
def test_a_failure_that_may_pass_is_waited_out(model, reply):
    model.replies = [reply, reply, BID]
    match = auction(model.spec())
    assert (bid_in(match), first_seat(match).failures) == (7, {})
    assert [wait["seconds"] for wait in attached(match, "rate_limit")] == [1, 2]


@pytest.mark.parametrize(
    "reply",
    [
        completion('{"bid": 9}', "error"),
        completion(None, "error"),
        completion('{"bid": 9}', "abort"),
        Response(200, {"error": {"code": 401}}),
        Response(200, {"error": {"code": "insufficient_quota"}}),
    ],
)
def test_an_error_inside_an_http_200_is_the_providers_and_never_a_move(model, reply):
    model.replies = [reply]
    match = auction(model.spec())
    assert (bid_in(match), first_seat(match).failures) == (0, {"provider": 1})
    assert len(model.requests) == 1


@pytest.mark.parametrize("usage", [{}, {"usage": None}, {"usage": {"total_tokens": 0}}])
@pytest.mark.parametrize("is_hosted", [False, True])
def test_a_completion_with_nothing_but_its_answer_is_played(model, usage, is_hosted):
    model.replies = [Response(200, {"choices": [{"message": {"content": BID}}], **usage})]
    match = auction("llm:openai-chat:gpt-4o" if is_hosted else model.spec())
    assert bid_in(match) == 7
    assert attached(match, "model_reply")[0]["usage"] == {}


def test_a_403_is_told_in_the_providers_words(model):
    model.replies = [failure(403, "not offered in your region")]
    (told,) = attached(auction(model.spec()), "failure")
    assert "not offered in your region" in told
    assert "key" not in told


def test_a_bid_in_the_analysis_channel_is_not_paid(model):
    weighed = '<|channel|>analysis<|message|>Try {"bid": 88}? No.<|end|><|channel|>final<|message|>'
    model.replies = [weighed + "Seven.", weighed + BID]
    assert bid_in(auction(model.spec())) == 7


def test_a_bid_in_commentary_is_not_paid(model):
    def answer(*messages):
        output = [
            {"type": "message", "id": phase, "role": "assistant", "phase": phase}
            | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
            for phase, text in messages
        ]
        head = {"id": "r", "object": "response", "created_at": 1, "status": "completed"}
        return Response(200, {**head, "model": "gpt-5", "output": output})

    weighed = ("commentary", 'Try {"bid": 88}? No.')
    model.replies = [
        answer(weighed, ("final_answer", "Seven.")),
        answer(weighed, ("final_answer", BID)),
    ]
    match = auction("llm:openai-responses:gpt-5")
    assert bid_in(match) == 7
    assert "88" in attached(match, "model_reply")[0]["reasoning"]


def test_every_setting_reaches_a_server_of_ones_own_and_is_recorded(model):
    sent = {"seed": 5, "top_p": 0.5, "top_k": 9, "reasoning_effort": "low", "presence_penalty": 1}
    options = "&".join(f"{name}={value}" for name, value in sent.items())
    match = auction(model.spec(options + '&extra_body={"min_p": 0.1}&stop_sequences=["END"]'))
    (request,), (asked,) = model.requests, attached(match, "model_request")
    assert request.items() >= {**sent, "min_p": 0.1, "stop": ["END"]}.items()
    assert (asked["settings"]["seed"], asked["settings"]["extra_body"]) == (5, {"min_p": "0.1"})


@pytest.mark.parametrize(
    ("spec", "dropped"),
    [
        ("openai:gpt-5?temperature=0", "temperature"),
        ("openai-chat:o3?top_p=0.5&seed=1", "top_p"),
        ("openai-chat:gpt-4o?reasoning_effort=high", "reasoning_effort"),
        ("openai-chat:o3?reasoning_effort=minimal", "reasoning_effort"),
        ("openai:gpt-4o?openai_no_such_setting=1", "openai_no_such_setting"),
        ('openai-chat:gpt-4o?seed=1&extra_body={"seed": 2}', "seed"),
    ],
)
def test_an_option_that_would_not_be_sent_is_refused_before_any_call(model, spec, dropped):
    with pytest.raises(arena.InputError, match=f"would not be sent {dropped} as given"):
        load_player(f"llm:{spec}")
    assert model.requests == []


@pytest.mark.parametrize(
    ("spec", "on_the_wire"),
    [
        ("openai:gpt-4o?temperature=0&openai_store=false", ['"temperature": 0', '"store": false']),
        ("openai:gpt-5.1?temperature=0.3&reasoning_effort=none", ["0.3", '"effort": "none"']),
        ("openai-chat:o3?reasoning_effort=high&max_tokens=99", ['"max_completion_tokens": 99']),
    ],
)
def test_an_option_that_is_taken_is_on_the_wire(model, spec, on_the_wire):
    model.replies = [failure(400)]
    auction(f"llm:{spec}")
    assert all(each in json.dumps(model.requests[0]) for each in on_the_wire)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("gpt-5", "max_completion_tokens"), ("gpt-oss:20b", "max_tokens"), ("qwen3", "max_tokens")],
)
def test_a_model_is_sent_the_token_limit_that_it_accepts(model, name, limit):
    auction(f"llm:local:{name}?base_url={model.url}&max_tokens=99")
    assert {key: n for key, n in model.requests[0].items() if "tokens" in key} == {limit: 99}


def test_a_gateway_that_asks_for_the_newer_token_limit_gets_it_from_then_on(model):
    agent = load_player(model.spec("max_tokens=99")).agent
    model.replies = [failure(400, "Use 'max_completion_tokens' instead."), BID, BID]
    assert [bid_in(auction(agent)), bid_in(auction(agent))] == [7, 7]
    assert [each.get("max_completion_tokens") for each in model.requests] == [None, 99, 99]


@pytest.mark.parametrize(("counted", "failures"), [(2050, {"provider": 1}), (5300, {})])
def test_a_reply_to_a_prompt_that_the_server_cut_short_is_refused(model, counted, failures):
    usage = {"prompt_tokens": counted, "completion_tokens": 5}
    model.replies = [changed(completion(BID), usage=usage)]
    match = auction(model.spec("persona=" + "Bid low. " * 1600))
    assert first_seat(match).failures == failures
    assert ("longer context" in match.attachments) == bool(failures)


def test_one_seed_gives_the_same_prompts(model):
    for _ in range(2):
        arena.play("pact", [model.spec(), sends({"quote": 9})], params={"rounds": 1}, seed=4)
    half = len(model.requests) // 2
    assert model.requests[:half] == model.requests[half:] != []
