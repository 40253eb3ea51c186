"""Stepping, cloning and listing the actions of any mechanism."""

from itertools import islice, product

import jsonschema
import pytest

import arena
from arena.api.new_game import new_game
from arena.core.actions import EndlessActions, has_talk, values_of
from arena.core.catalog import mechanism_names
from arena.core.errors import IllegalMove, InputError
from arena.core.schemas import closed_object
from tests.support.short import SHORT

TWO_BIDDERS = {"params": {"values": [3, 7], "max_bid": 10}}


def first_actions(game, skip=0):
    return {seat: list(islice(game.legal_actions(seat), skip + 1))[-1] for seat in game.actors}


@pytest.mark.parametrize("name", mechanism_names())
def test_a_clone_plays_the_same_and_leaves_the_original_alone(name):
    game = new_game(name, params=SHORT.get(name), seed=2)
    for _ in range(4):
        if not game.actors:
            break
        seat, twin, other = game.actors[0], game.clone(), game.clone()
        before = game.view(seat)
        other.step(first_actions(other, skip=2))
        assert game.view(seat) == before
        actions = first_actions(game)
        game.step(actions)
        assert twin.view(seat) == before
        twin.step(actions)
        assert (twin.view(seat), twin.utilities) == (game.view(seat), game.utilities)


def test_a_seed_deals_what_it_deals_in_a_match():
    game = new_game("second_price", seed=5)
    assert game.utilities is None
    game.step({seat: {"bid": game.view(seat)["values"]} for seat in game.actors})
    assert game.utilities == arena.play("second_price", seed=5).outcome["utilities"]
    assert any(game.utilities)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({0: {"stay": True}}, "seat 1 acts in this turn too"),
        ({0: {"stay": True}, 1: {"stay": 1}}, "send"),
        ({0: {"stay": True}, 1: {"stay": True}, 2: {"stay": True}}, "seat 2 has no move"),
        ({0: {"stay": True}, 1: "stay"}, "JSON object"),
        ([{"stay": True}] * 2, "takes a dict"),
    ],
)
def test_a_refused_step_changes_nothing(actions, cause):
    game = new_game("english", **TWO_BIDDERS)
    with pytest.raises(IllegalMove, match=cause):
        game.step(actions)
    game.step({0: {"stay": False}, 1: {"stay": True}})
    assert game.utilities == [0, 7]
    with pytest.raises(IllegalMove, match="over"):
        game.step({})


def test_a_seat_that_is_not_to_move_has_no_action():
    game = new_game("alternating_offers", seed=1)
    assert list(game.legal_actions(1)) == []
    for move in game.read, game.act, lambda seat, action: game.step({seat: action}):
        with pytest.raises(IllegalMove, match="seat 1 has no move"):
            move(1, {"type": "pass"})
    with pytest.raises(InputError, match="no seat -1"):
        game.view(-1)


def test_neither_a_view_nor_a_half_read_list_of_actions_is_tied_to_the_state():
    game = new_game("alternating_offers", params={"issues": 1, "options": 2}, seed=1)
    listed = game.legal_actions(0)
    game.step({0: next(listed)})
    assert [action["type"] for action in listed] == ["offer", "pass", "quit"]
    game.view(1)["standing_offer"]["deal"].clear()
    assert game.view(1)["standing_offer"]["deal"] == {"issue_1": "option_1"}


def test_actions_that_fit_the_schema_but_break_the_rules_are_not_listed():
    game = new_game("uniform_price", params={"max_bid": 2}, seed=1)
    pairs = [[high, low] for high in range(3) for low in range(high + 1)]
    assert [each["bids"] for each in game.legal_actions(0)] == [[], [0], [1], [2], *pairs, None]


def test_a_schema_gives_exactly_the_values_that_a_validator_accepts():
    unique = {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": True}
    even = {"type": ["integer", "null"], "exclusiveMinimum": -2, "maximum": 3, "multipleOf": 2}
    schema = closed_object({"order": unique}, even=even)
    orders = [list(each) for length in range(4) for each in product(range(4), repeat=length)]
    tried = [{"order": order} for order in orders]
    tried += [{"order": order, "even": n} for order in orders for n in (*range(-4, 6), None)]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert sorted(values_of(schema), key=repr) == sorted(filter(is_valid, tried), key=repr)


def test_free_text_is_held_to_the_given_messages():
    text = {"type": "string"}
    schema = closed_object({}, message=text, notes={**text, "x-private": True})
    assert list(values_of(schema, ["", "hello"])) == [{}, {"message": "hello"}]
    assert has_talk(schema)
    assert not has_talk(closed_object({}, notes={**text, "x-private": True}))


@pytest.mark.parametrize("member", [{"type": "integer"}, {"type": "number"}, {"type": "object"}])
def test_endless_actions_are_refused_by_name(member):
    with pytest.raises(EndlessActions, match="price"):
        list(values_of(closed_object({"price": member})))
