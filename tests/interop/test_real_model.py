"""SmolLM2 on llama.cpp, which `source .ci/model` starts. It tests plumbing, not strategy."""

import json
import os
import tomllib

import pytest

import arena
from tests.support.reference import EXAMPLES, unavailable


@pytest.fixture
def smol():
    url = os.environ.get("ARENA_TEST_MODEL_URL")
    if not url:
        unavailable("ARENA_TEST_MODEL_URL is not set; `source .ci/model` starts a model")
    return f"llm:local:smollm2?base_url={url}&constrain=true&temperature=0&max_tokens=80"


def replies_in(match):
    lines = map(json.loads, match.attachments.splitlines())
    return [line for line in lines if line["kind"] == "model_reply"]


def assert_the_model_made_its_own_moves(match, seats):
    report = match.verify()
    assert report, report
    assert match.outcome
    assert match.defaults == 0
    replies = replies_in(match)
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


def test_the_server_holds_it_to_a_schema_that_allows_talk(smol):
    """It may ramble past its token limit and lose the turn, so only how it begins is checked."""
    params = {"issues": 1, "options": 2, "rounds": 1}
    match = arena.play("alternating_offers", [smol], params=params, seed=1, timeout_s=120)
    assert match.verify()
    assert "".join(replies_in(match)[0]["content"]["text"].split()).startswith('{"type":"')


def test_a_ready_study_runs_with_it_in_every_seat(smol, tmp_path):
    plan = tomllib.loads((EXAMPLES / "studies/revenue_equivalence.toml").read_text("utf-8"))
    plan |= {"agents": [smol], "mechanism": ["first_price", "second_price"], "mechanisms": {}}
    done = arena.run({**plan, "concurrency": 2, "timeout_s": 120}, tmp_path / "run", repeats=2)
    assert (bool(done), done.matches, done.defaults) == (True, 4, 0)
    assert done.tokens > 1000
    assert arena.verify(tmp_path / "run", attachments=tmp_path / "run").status == "valid"
