"""An extractor learns nothing but the public rules, the form of the actions and the words."""

import pytest

import arena
from arena.client.extractor_input import turn_for_extractor
from arena.core.agent import GivenActionSpec, SeatContext, Turn
from arena.core.schemas import closed_object


def card_game_turn(budget, hand):
    """A game of someone else's, whose secrets are under names that the arena does not know."""
    plays = [closed_object({"type": {"const": "play"}, "card": {"const": card}}) for card in hand]
    stake = {"type": "integer", "maximum": budget, "description": f"At most {budget}."}
    swap = {"type": "array", "items": {"type": "string", "enum": hand}, "maxItems": len(hand)}
    pawn = closed_object({f"ring_{budget}": {"type": "boolean"}})
    bet = closed_object({"type": {"const": "bet"}, "stake": stake}, swap=swap, pawn=pawn)
    rules = "Send play or bet. The cards are ace, king, queen and jack."
    seating = SeatContext("id", "cards", "other", 0, 2, {}, rules, budget, bytes([budget]))
    seating.memory["limit"] = budget
    forms = GivenActionSpec({"anyOf": [bet, *plays]}, {"type": "bet", "stake": budget})
    return Turn(seating, 3, {"purse": {"left": budget}, "hand": hand}, forms, 1, f"over {budget}")


def test_two_seats_that_differ_only_in_secrets_give_an_extractor_the_same_turn():
    one, other = (
        turn_for_extractor(card_game_turn(*secrets), "I bet 5.")
        for secrets in ((70, ["ace", "king", "jack"]), (9, ["queen"]))
    )
    assert one == other
    assert [form["properties"]["type"]["const"] for form in one.action_schema["anyOf"]] == [
        "bet",
        "play",
    ]


def test_an_option_that_the_seat_named_is_spelt_for_the_extractor():
    turn = turn_for_extractor(card_game_turn(9, ["ace_of_cups", "king"]), "Swap my Ace of Cups.")
    swap = turn.action_schema["anyOf"][0]["properties"]["swap"]
    assert swap["items"] == {"type": "string", "examples": ["ace_of_cups"]}


@pytest.mark.parametrize(("mechanism", "params"), [("pact", {}), ("bertrand", {"plan_every": 1})])
def test_in_play_an_extractor_gets_no_view_values_or_memory(mechanism, params):
    given, examples = [], []

    def speaker(turn):
        turn.memory["plan"] = "SECRET"
        examples.append(turn.example_action)
        return "As I said."

    def extractor(turn):
        given.append(repr([turn.view, turn.values, turn.memory, turn.example_action]))
        assert "minimum" not in repr(turn.action_schema)
        return examples[-1]

    options = {"params": {"rounds": 2, **params}, "preset": "free", "extractor": extractor}
    assert arena.play(mechanism, [speaker], **options).defaults == 0
    assert set(given) == {"[{}, None, {}, {}]"}
