import json
from fractions import Fraction

import pytest

import arena
from arena.client.players import apply_persona, load_persona, load_player, with_persona
from arena.core.draws import Stream
from arena.core.personas import happens
from tests.support.agents import sends
from tests.support.mock_model import MockModel
from tests.support.processes import run
from tests.support.scripted_game import begin, play_out


def numbers(persona):
    return [float(n) for n in (persona.exponent, persona.opens, persona.stalls, persona.keeps)]


def personas_in(attachments):
    lines = map(json.loads, attachments.splitlines())
    return [(line["seat"], line["content"]["name"]) for line in lines if line["kind"] == "persona"]


def test_the_presets():
    expected = {
        "efficient": [2, 0.7, 0, 0.95],
        "hesitant": [0.7, 0.2, 0.4, 0.8],
        "anxious": [0.5, 0.5, 0.2, 0.9],
        "leader": [1, 0.95, 0, 0.85],
        "Loner": [0.2, 0.05, 0.1, 0.6],
    }
    assert {name: numbers(load_persona(name)) for name in expected} == expected


def test_a_file_and_a_table_give_the_same_persona(tmp_path):
    (tmp_path / "proud.TOML").write_bytes(b'\xef\xbb\xbftext = "Be proud."\r\nstalls = 0.1\r\n')
    persona = load_persona(tmp_path / "proud.TOML")
    assert persona == load_persona({"name": "proud", "text": "Be proud.", "stalls": 0.1})
    assert numbers(persona) == [1, 1, 0.1, 1]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("stall = 0.1", "did you mean 'stalls'"),
        ("keeps = 95", "keeps must be from 0 to 1"),
        ("exponent = 0", "exponent must be from 0.001"),
        ("opens = 'often'", "opens: "),
        ("", "needs a text"),
        ("text = ", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, text, fix):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(arena.InputError, match=f"p.toml: .*{fix}"):
        load_persona(tmp_path / "p.toml")


def test_an_unknown_name_and_an_outside_agent_are_refused():
    with pytest.raises(arena.InputError, match="did you mean 'anxious'"):
        load_persona("anxous")
    with pytest.raises(arena.InputError, match="outside agent"):
        apply_persona(load_player("truthful")._replace(via="called"), load_persona("loner"))
    with pytest.raises(arena.InputError, match="cannot play second_price"):
        arena.play("second_price", [with_persona("boulware", "loner")])


@pytest.mark.parametrize("chance", [0, Fraction(2, 5), 1])
def test_a_chance_comes_up_as_often_as_it_says(chance):
    stream = Stream(b"key", "label")
    count = sum(happens(Fraction(chance), stream) for _ in range(1000))
    assert count == pytest.approx(1000 * chance, abs=50 if chance % 1 else 0)


def test_a_model_reads_the_text_and_nobody_else_learns_of_it():
    seen = []

    def other(turn):
        seen.append((turn.persona, json.dumps(turn.view)))
        return {"type": "pass"}

    with MockModel() as model:
        agents = [with_persona(model.spec(), "anxious"), other]
        match = arena.play("alternating_offers", agents, params={"rounds": 2})
    text = load_persona("anxious").text
    assert [request["messages"][0]["content"] for request in model.requests] == [text, text]
    assert [persona for persona, _ in seen] == [None, None]
    assert personas_in(match.attachments) == [(0, "anxious")]
    assert not any(secret in str(seen) + match.transcript for secret in ("anxious", text))
    assert match.verify().seats[0].name == "org/mock:7b"


def haggle(other, rounds=4, **numbers):
    """The partner's price is its score, and it has 20 with no deal."""
    scores = [{"scores": {"price": [[0, 0], [60, 60]]}, "reservation": 20}] * 2
    params = {"issues": [{"name": "price", "min": 0, "max": 60}], "values": scores}
    game = begin("alternating_offers", params | {"rounds": rounds})
    sent, _ = play_out(game, ["partner", sends(other)], {0: load_persona({"name": "p", **numbers})})
    return [action["deal"]["price"] if "deal" in action else action["type"] for action in sent]


@pytest.mark.parametrize(
    ("exponent", "demands"),
    [(1, [50, 40, 30, 20]), (0.5, [58, 50, 38, 20]), (2, [40, 32, 26, 20])],
)
def test_the_partner_demands_what_its_exponent_says(exponent, demands):
    assert haggle({"type": "pass"}, exponent=exponent) == demands


def test_the_partner_accepts_opens_and_stalls_by_its_numbers():
    offer = {"type": "offer", "deal": {"price": 30}}
    assert haggle(offer, opens=0) == ["pass", 40, "accept"]
    assert haggle(offer, stalls=1) == ["pass"] * 4
    stalled = haggle({"type": "pass"}, rounds=300, stalls=0.4).count("pass")
    assert stalled == pytest.approx(120, abs=25)


def test_the_command_dresses_a_left_over_seat_by_its_role(tmp_path):
    run("play", "supply_chain", "--persona", "Buyer=loner", "--out", tmp_path / "m")
    assert personas_in((tmp_path / "m.attachments").read_text()) == [(0, "loner")]
    assert "unknown seat '2'" in run("play", "pact", "--persona", "2=loner", exits=2).stderr
