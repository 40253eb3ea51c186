"""Reasoning never binds, and is never heard."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.core.errors import MalformedReply
from arena.core.private_notes import private_note
from arena.core.reasoning import after_opening_reasoning
from arena.core.repair import read_reply
from arena.core.schemas import closed_object
from arena.core.talk import without_reasoning

TEXT = {"type": "string"}
SCHEMA = closed_object(
    {"speech": TEXT, "diary": private_note(TEXT), "topic": {"enum": ["Thinking: fast"]}}
)
# How reasoning and an answer are put together, by one model family or framework after another.
MARKED_UP = [
    "<think>REASON</think>SAID",
    "<think><think>REASON</think>SAID",
    "REASON</think>\n\nSAID",
    "<thinking>REASON<reflection>REASON</reflection>REASON</think>SAID",
    '<reasoning effort="low">REASON</reasoning>SAID',
    "<SCRATCHPAD>REASON</SCRATCHPAD> <ANSWER>SAID</ANSWER> <PLAN>REASON</PLAN>",
    "<internal_monologue>REASON</internal_monologue>SAID",
    "<think\n  effort_level=low>REASON< / think >SAID",
    "<seed:think>REASON</seed:think>SAID",
    "[THINK]REASON[/THINK]SAID",
    "◁think▷REASON◁/think▷SAID",
    "<|channel|>analysis<|message|>REASON<|end|><|start|>assistant<|channel|>final<|message|>SAID",
    "<|channel|>analysis<|message|>REASON<|end|><|start|>assistant<|channel|>commentary"
    "<|message|>REASON<|end|><|channel|>final <|constrain|>json<|message|>SAID<|return|>",
    "analysisSo REASON.assistantfinalSAID",
    "<|channel>thought\nREASON<channel|>SAID",
    " to=self<|message|>REASON<|eom|><|start|>assistant to=user<|message|>SAID<|eot|>",
    "<|START_THINKING|>REASON<|END_THINKING|><|START_RESPONSE|>SAID<|END_RESPONSE|>",
    "<|open|>think<|sep|>REASON<|close|>think<|sep|><|open|>response<|sep|>SAID",
    "<|inner_prefix|>REASON<|inner_suffix|>SAID",
    "<|plamo:begin_think:plamo|>REASON<|plamo:end_think:plamo|>SAID",
    "<|begin_of_thought|>REASON<|end_of_thought|><|begin_of_solution|>SAID<|end_of_solution|>",
    "Here are my reasoning steps:\nREASON\n[BEGIN FINAL RESPONSE]\nSAID\n[END FINAL RESPONSE]",
    "/*PLANNING*/ REASON /*REASONING*/ REASON /*FINAL_ANSWER*/ SAID",
    "Here is my thought process: REASON Here is my response: SAID",
    "SCRATCHPAD: REASON\n\nREASON\nMESSAGE: SAID",
    "SCRATCHPAD: REASON ANSWER: SAID",
    "**Scratchpad (private):** REASON\n**Public message:** SAID",
    "## Thinking\r\nREASON\r\n## Response\r\nSAID",
    "PRIVATE: REASON\nPUBLIC: SAID",
    "<private>REASON</private>SAID",
    "Thought: REASON\nFinal Answer: SAID",
    "Analysis: REASON\nReply to the seller: SAID",
]
ORDINARY = [
    "I think 60 is fair. Thoughts?",
    "My reasoning: steel costs more this year.",
    "We ran an internal analysis: costs rose by 9%.",
    "Plan: three instalments.\nDelivery: May",
    "Question: can you ship in May?\nAnswer: we can.",
    "See our [analysis](https://example.org) and the [plan] that I sent.",
    "  Price < 50 and quantity > 10.\n\n",
    "Private: 60 a seat.\nCorporate: 50 a seat.",
    "<b>Final offer</b>: 60",
    "I wrote it on my scratchpad: 60.",
    "analysis of your offer shows a gap",
]


def heard(speech, **more):
    return without_reasoning({"speech": speech}, lambda: SCHEMA, **more)[0]["speech"]


def filled(form, reason, said):
    return form.replace("REASONING", "\0").replace("REASON", reason).replace(
        "\0", "REASONING"
    ).replace("SAID", said)  # fmt: skip


@pytest.mark.parametrize("form", MARKED_UP)
def test_only_the_final_answer_is_heard_or_binds(form):
    assert heard(filled(form, "my floor is 37.", "I ask 60.")) == "I ask 60."
    weighed = 'perhaps {"bid": 88}? Too much.'
    assert read_reply(filled(form, weighed, '{"bid": 35}'), True)[0] == {"bid": 35}
    with pytest.raises(MalformedReply):
        read_reply(filled(form, weighed, "I bid 35."), True)


@pytest.mark.parametrize(
    ("speech", "rest"),
    [
        ("Hello. <think>floor 37</think> I ask 60.", "Hello.\nI ask 60."),
        ("I ask 60.\nSCRATCHPAD: floor 37", "I ask 60."),
        ("SCRATCHPAD: floor 37\nANSWER: I ask 60.\nPLAN: go to 37", "I ask 60."),
        ("<think>floor 37</think>Plan: three instalments.", "Plan: three instalments."),
        ("<think>floor 37</think>", ""),
    ],
)
def test_the_rest_of_a_message_is_still_heard(speech, rest):
    assert heard(speech) == rest


@pytest.mark.parametrize(
    "speech",
    [
        "<think>floor 37. I ask 60.",
        "<think>a <think>b</think> floor 37",
        "<think>floor 37</plan> I ask 60.",
        "SCRATCHPAD: floor 37. I ask 60.",
        "Scratchpad:\nfloor 37\n\nI ask 60.",
        "Hello. Note to self: floor 37. I ask 60.",
        "Hello.\nSCRATCHPAD: floor 37\n\nI ask 60.",
        "Reasoning: my floor is 37.\n\nI ask 60.",
        "I ask 60 (thinking: my floor is 37)",
        "```thinking\nfloor 37\n```\nI ask 60.",
        "Scratchpad - floor 37. I ask 60.",
        "[Thinking] floor 37. I ask 60.",
        "SCRATCHPAD: take it?\nAnswer: no, my floor is 37\nMessage: I ask 60.",
        "<|channel|>analysis<|message|>floor 37",
    ],
)
def test_reasoning_with_no_clear_end_is_refused_without_being_quoted(speech):
    with pytest.raises(MalformedReply, match="no clear end") as refusal:
        heard(speech)
    assert "37" not in str(refusal.value)


@pytest.mark.parametrize("speech", ORDINARY)
def test_ordinary_talk_is_untouched_and_needs_no_schema(speech):
    assert without_reasoning({"speech": speech}, None) == ({"speech": speech}, [])


def test_talk_is_found_at_any_depth_but_notes_and_names_are_left_alone():
    kept = {"diary": "SCRATCHPAD: floor 37", "topic": "Thinking: fast"}
    action = {**kept, "letters": [{"words": "<think>floor 37</think>Hi."}]}
    mended = {**kept, "letters": [{"words": "Hi."}]}
    assert without_reasoning(action, lambda: SCHEMA) == (mended, ["reasoning"])
    assert without_reasoning(kept, lambda: SCHEMA) == (kept, [])


def test_without_repair_reasoning_is_refused_and_still_not_heard():
    with pytest.raises(MalformedReply, match="holds reasoning"):
        heard("<think>floor 37</think>Hi.", may_repair=False)


@given(st.lists(st.sampled_from(MARKED_UP + ORDINARY), max_size=4), st.sampled_from(["\n", "\n\n"]))
def test_no_mixture_of_forms_lets_reasoning_through(forms, between):
    try:
        assert "SECRET" not in heard(filled(between.join(forms), "SECRET", "Hi."))
    except MalformedReply:
        assert any(form in MARKED_UP for form in forms)


@pytest.mark.parametrize(
    "reply",
    [
        'Reasoning: I shade my value.\n```json\n{"bid": 35}\n```\nGood luck.',
        'Thought: I shade my value, so {"bid": 35}',
        '{"bid": 35}\nReasoning: I shade my value.',
    ],
)
def test_an_action_that_stands_apart_from_a_heading_is_read(reply):
    assert read_reply(reply, True)[0] == {"bid": 35}


def test_an_action_in_the_middle_of_headed_reasoning_is_not_read():
    with pytest.raises(MalformedReply, match="part of your reasoning"):
        read_reply('SCRATCHPAD: perhaps {"bid": 88}? Too much. I bid 35.', True)


def test_marks_inside_an_action_do_not_hide_it():
    action = {"speech": "</think> <|channel|>final\nMESSAGE: <think>"}
    assert read_reply(f"Thought: so.\n{json.dumps(action)}", True)[0] == action
    assert after_opening_reasoning(f"<think>so</think>{json.dumps(action)}") == json.dumps(action)
