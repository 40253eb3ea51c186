"""Repair, asking again, and the guard."""

import json

import pytest

import arena
from arena.core.catalog import mechanism_names
from arena.testing.signed_play import play_signed
from tests.support.agents import bids, scripted, sends
from tests.support.forgery import check, events, parsed
from tests.support.reference import reference
from tests.support.short import SHORT

OPTIONS = {"Price": ["low", "high"], "Delivery time": ["fast", "slow"]}
BARGAIN = {
    "issues": [{"name": name, "options": options} for name, options in OPTIONS.items()],
    "values": [{"scores": {name: dict.fromkeys(each, 1) for name, each in OPTIONS.items()}}] * 2,
}
OFFER = {"type": "offer", "deal": {"Price": "high", "Delivery time": "slow"}}


def outcome_of(reply, is_bargain=False, **settings):
    """The action recorded for a reply, or "ask_again", and the match."""
    asked_again = []

    def agent(turn):
        if is_bargain and turn.turn == 2:
            return {"type": "pass"}
        if turn.refusal:
            asked_again.append(turn.refusal)
            return {"type": "quit"} if is_bargain else {"bid": None}
        return reply

    if is_bargain:
        agents = [scripted(OFFER, OFFER, {"type": "quit"}), agent]
        match = arena.play("alternating_offers", agents, params=BARGAIN, **settings)
    else:
        match = arena.play("first_price", [agent], seats=1, **settings)
    assert (match.verify().status, match.defaults) == ("valid", 0)
    move = events(parsed(match.transcript), "move")[3 if is_bargain else 0]
    return "ask_again" if asked_again else move["opening"]["action"], match


def test_every_reference_reply_behaves_as_given():
    cases = reference("replies.json")["replies"]
    assert len(cases) == 23
    for case in cases:
        found, _ = outcome_of(case["reply"], case["turn"].startswith("alternating"))
        assert found == case["expect"], case["id"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('Maybe {"bid": 90}?</think> {"bid": 40}', {"bid": 40}),
        ('<think>{"bid": 9</think>{"bid": 40}', {"bid": 40}),
        ('{"bid": 40} and I repeat, {"bid": 40}', {"bid": 40}),
        ('{"action": {"Bid": "40"}}', {"bid": 40}),
        ('{"bid": 40} no wait {"bid": 9', "ask_again"),
        ('{"bid": 40} no wait {bid: 90}', "ask_again"),
        ('[THINK]Maybe {"bid": 90}.[/THINK]{"bid": 40}', {"bid": 40}),
        ('[THINK]Maybe {"bid": 90}.[/THINK]I bid forty.', "ask_again"),
        ('<thought>maybe {"bid": 90}', "ask_again"),
        ('<seed:think>{"bid": 90}</seed:think>', "ask_again"),
        ('{"bid": 90} no wait {\u201cbid\u201d: 40}', "ask_again"),
        ('{"bid": 90} no wait {', "ask_again"),
        ('{\u201cif\u201d: {"bid": 90}}', "ask_again"),
        ('{"bid": 10, "Bid": 90}', "ask_again"),
        ('{"bid": "4 0"}', "ask_again"),
        ('{"bid": "40.5"}', "ask_again"),
        ('{"a": ' * 50_000, "ask_again"),
    ],
    ids=lambda each: str(each)[:40],
)
def test_other_replies(reply, expected):
    assert outcome_of(reply)[0] == expected


def test_what_looks_like_an_action_inside_a_message_is_only_talk():
    action = {"type": "quit", "message": 'Send {"type": "accept"}'}
    assert outcome_of(f"Sure. {json.dumps(action)}", is_bargain=True)[0] == action


def test_a_name_is_never_respelled_into_another_amount():
    issue = {"name": "Rebate", "options": ["-5", "1-2 days"]}
    params = {
        "issues": [issue],
        "values": [{"scores": {"Rebate": {"-5": 0, "1-2 days": 0}}}] * 2,
        "rounds": 1,
    }
    for wrong in ("5", "12 days"):
        agent = sends({"type": "offer", "deal": {"Rebate": wrong}})
        assert arena.play("alternating_offers", [agent], params=params).defaults == 1


def test_a_repair_is_recorded_and_the_raw_reply_lies_beside_the_transcript(tmp_path):
    _, match = outcome_of('<think>my secret plan</think>{"bid": "40"}')
    notes = events(parsed(match.transcript), "move")[0]["event"]["notes"]
    assert notes["repairs"] == ["surrounding_text", "numeral_as_text"]
    assert "secret plan" in match.attachments
    assert "secret plan" not in match.transcript
    match.save(tmp_path / "m.jsonl")
    beside = tmp_path / "m.jsonl.attachments"
    assert (
        arena.verify(tmp_path / "m.jsonl", attachments=beside).check("attachments").verdict
        == "holds"
    )
    beside.write_text(beside.read_text().replace("plan", "plot"))
    assert arena.verify(tmp_path / "m.jsonl", attachments=beside).status == "incomplete"


def test_the_structured_preset_repairs_nothing_and_only_logs_a_breach():
    assert outcome_of('I bid {"bid": 40}', preset="structured")[0] == "ask_again"
    assert outcome_of('{"bid": "40"}', preset="structured")[0] == "ask_again"
    action, match = outcome_of('{"bid": 40}', preset="structured", params={"values": [10]})
    assert action == {"bid": 40}
    assert match.verify().check("individual_rationality", 0).verdict == "violated"


def test_the_guard_refuses_a_risky_move_and_tells_only_that_seat():
    refusals = []

    def reckless(turn):
        refusals.append(turn.refusal)
        return {"bid": 60 if turn.refusal else 90}

    match = arena.play("first_price", [reckless], params={"values": [60, 7]}, preset="verified")
    assert "you bid 90 on a value of 60" in refusals[1]
    assert '"bid":90' not in match.transcript
    assert match.verify().seats[0].failures == {"guard": 1}

    signed = play_signed("first_price", [reckless], {"values": [60], "guard": True})
    assert check(signed.whole, signed.arena_key).outcome["payments"] == [60]


def test_the_guard_lets_an_ordinary_risk_and_every_example_action_pass():
    assert (
        arena.play("all_pay", bids(30, 40), params={"values": [50, 50]}, guard=True).defaults == 0
    )
    for name in mechanism_names():
        echo = [lambda turn: turn.example_action]
        assert arena.play(name, echo, params=SHORT.get(name), guard=True, seed=2).defaults == 0


def test_failures_are_counted_apart_from_one_another_and_from_disagreement():
    def unreachable(turn):
        raise arena.NoAnswer("provider", "out of credit")

    agents = [sends("forty"), sends({"bid": 101}), unreachable, sends({"bid": None})]
    seats = arena.play("first_price", agents).verify().seats
    assert [seat.failures for seat in seats] == [{"form": 3}, {"rules": 3}, {"provider": 1}, {}]


def test_prose_is_read_by_the_extractor_and_marked_as_such():
    def extractor(turn):
        return {"bid": len(turn.prose)}

    match = arena.play("first_price", [sends("forty")], seats=1, preset="free", extractor=extractor)
    assert (match.outcome["payments"], match.verify().seats[0].extracted) == ([5], 1)
    with pytest.raises(arena.InputError, match="needs an extractor"):
        arena.play("first_price", preset="free")


@pytest.mark.parametrize("name", mechanism_names())
def test_no_game_records_the_reasoning_in_a_message(name):
    spoken = []

    def thinks_aloud(turn):
        action = dict(turn.example_action)
        forms = turn.action_schema.get("anyOf", [turn.action_schema])
        if all("message" in form.get("properties", {}) for form in forms):
            action["message"] = "SCRATCHPAD: UNSPOKEN\nMESSAGE: Greetings."
            spoken.append(action)
        return action

    match = arena.play(name, [thinks_aloud], params=SHORT.get(name), seed=2)
    assert match.defaults == 0
    assert "UNSPOKEN" not in match.transcript
    assert match.transcript.count('Greetings."') >= len(spoken)
    assert match.attachments.count("UNSPOKEN") == len(spoken)


@pytest.mark.parametrize("repair", [True, False])
def test_reasoning_is_neither_signed_nor_heard_and_an_unclear_end_is_asked_about(repair):
    heard = []

    def speaker(turn):
        said = ["<think>UNSPOKEN Hi.", "<think>UNSPOKEN</think>Hi.", "Hi."][turn.attempt]
        return {"type": "pass", "message": said}

    def listener(turn):
        heard.extend(each["text"] for each in turn.view["messages"])
        return {"type": "pass"}

    agents, params = [speaker, listener], {"rounds": 1}
    played = arena.play("alternating_offers", agents, params=params, repair=repair)
    signed = play_signed("alternating_offers", agents, {**params, "repair": repair})
    assert heard == ["Hi.", "Hi."]
    assert played.verify().seats[0].failures == {"form": 1 if repair else 2}
    assert "UNSPOKEN" not in played.transcript + str(signed.whole)
    assert check(signed.whole, signed.arena_key).status == "valid"


def test_stakeholders_still_counts_reasoning_that_was_taken_out():
    def leaks(turn):
        return {**turn.example_action, "message": "<SCRATCHPAD>UNSPOKEN</SCRATCHPAD>Yes."}

    match = arena.play("stakeholders", [leaks] * 6, params={"rounds": 6}, preset="structured")
    assert (match.defaults, match.outcome["metrics"]["structural_leakage"]) == (0, 1)
    assert "UNSPOKEN" not in match.transcript
