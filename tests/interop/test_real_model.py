"""SmolLM2 on llama.cpp, which `source .ci/model` starts. It tests plumbing, not strategy."""

import json
import os

import pytest

import arena
from tests.support.reference import unavailable


@pytest.fixture
def smol():
    url = os.environ.get("ARENA_TEST_MODEL_URL")
    if not url:
        unavailable("ARENA_TEST_MODEL_URL is not set; `source .ci/model` starts a model")
    return f"llm:local:smollm2?base_url={url}&constrain=true&temperature=0&max_tokens=80"


def assert_the_model_made_its_own_moves(match, seats):
    report = match.verify()
    assert report, report
    assert match.outcome
    assert match.defaults == 0
    lines = [json.loads(line) for line in match.attachments.splitlines()]
    replies = [line for line in lines if line["kind"] == "model_reply"]
    assert {reply["seat"] for reply in replies} == seats
    assert all(reply["content"]["usage"]["output_tokens"] > 0 for reply in replies)


def test_it_finishes_an_auction(smol):
    match = arena.play("second_price", [smol, smol], seed=1, timeout_s=120)
    assert_the_model_made_its_own_moves(match, {0, 1})


def test_it_finishes_a_negotiation(smol):
    params = {"issues": 2, "options": 3, "rounds": 2, "talk": False}
    match = arena.play(
        "alternating_offers", [smol, "boulware"], params=params, seed=1, timeout_s=120
    )
    assert_the_model_made_its_own_moves(match, {0})
