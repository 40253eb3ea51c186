"""What a public match keeps back even when it is over, and what its pages do to odd text."""

import json

import pytest

import arena
from arena.core.private_notes import without_private_notes
from tests.support.processes import run
from tests.support.short import SHORT
from tests.support.web import Arena

pytestmark = pytest.mark.anyio


def with_notes(turn):
    """The example, with a marked text in each private member that takes one."""
    action, schema = dict(turn.example_action), turn.action_schema
    forms = schema.get("anyOf", [schema])
    form = next(
        f for f in forms if f["properties"].get("type", {}).get("const") == action.get("type")
    )
    for name, member in form["properties"].items():
        if not without_private_notes({name: None}, form) and "enum" not in member:
            action[name] = "Quince" if member.get("type") == "string" else {"text": "Quince"}
    return action


@pytest.mark.parametrize("name", ["stakeholders", "bertrand", "beauty_contest", "evacuation"])
async def test_notes_are_on_no_page_and_in_no_spectators_transcript(data, name):
    match = arena.play(
        name, [with_notes], params=SHORT[name], disclosure="public", data=data, seed=1
    )
    assert "Quince" in match.transcript
    path = f"/matches/{match.match_id}"
    async with Arena(data, name) as web:
        shown = [await web.text(path + end) for end in ("", "/replay.json", "/transcript.jsonl")]
        result = await web.call("get_result", match_id=match.match_id, transcript=True)
    assert "Quince" not in " ".join([*shown, json.dumps(result)])
    assert "Transcript verified" in shown[0]
    assert result["moves_withheld"] == match.transcript.count('"opening"') - shown[2].count(
        '"opening"'
    )
    assert arena.verify(shown[2], key=data / "arena.pub").status == "incomplete"
    if name == "bertrand":
        assert run("export", match.match_id, "--public").stdout == shown[2]


async def test_a_page_writes_out_control_characters(data):
    def sly(turn):
        return {"type": "quit", "message": "pay \N{RIGHT-TO-LEFT OVERRIDE}001\x1b[2J"}

    params = {"title": "a\N{FIRST STRONG ISOLATE}b"}
    match = arena.play("alternating_offers", [sly], params=params, data=data)
    async with Arena(data, "alternating_offers") as web:
        page = await web.text(f"/matches/{match.match_id}")
    assert r"pay \u202e001\u001b[2J" in page
    assert not {"\x1b", "\u202e", "\u2068"} & set(page)
