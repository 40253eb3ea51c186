import pytest

from arena.core.errors import IllegalMove
from tests.support.conquest import END, arranged, attack, conquer, dealt, send, support, talk_to


def reinforce(territory, troops):
    return {"type": "reinforce", "territory": territory, "troops": troops}


def transport(source, target, troops):
    return {"type": "transport", "source": source, "target": target, "troops": troops}


def cell(game, territory):
    return tuple(game.state.board.cells[territory].values())


def test_a_turn_brings_reinforcements_for_whole_regions_and_fresh_tokens():
    game, seen = arranged({"SE2": ("Green", 1)}), []
    send(game, support("Y", 1))
    for seat in (1, 2, 3, 0):
        send(game, END)
        view = game.view(seat)
        seen.append(view["reinforcements"])
        assert (view["talk_tokens"], view["support_tokens"], view["actions_left"]) == (2, 2, 60)
    assert seen == [4, 3, 2, 4]


def test_reinforcements_come_first_and_may_be_split():
    game = arranged()
    send(game, END, reinforce("SW2", 1))
    with pytest.raises(IllegalMove, match="reinforce first; troops left to place: 3"):
        send(game, support("X", 1))
    with pytest.raises(IllegalMove, match="from 1 to 3"):
        send(game, reinforce("SW3", 4))
    send(game, reinforce("SW3", 1), END)
    assert [cell(game, name)[1] for name in ("SW1", "SW2", "SW3")] == [3, 6, 4]


def test_nobody_attacks_in_round_one():
    game = arranged(peace_rounds=1)
    with pytest.raises(IllegalMove, match="nobody attacks before round 2"):
        send(game, attack("NW1", "SW1"))
    send(game, END, END, END, END, reinforce("NW1", 4), attack("NW1", "SW1"))
    assert len(game.state.rolls) == 1


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (attack("NW1", "SE1"), "NW1 borders only NW2, NW3, SW1, not 'SE1'"),
        (attack("SE1", "X"), "SE1 is not yours"),
        (attack("NW1", "NW2"), "cannot attack yourself"),
        (attack("NW2", "NE1"), "an attack needs 2 troops"),
        (attack("NW1", "SW1", move_in=2), "move_in must be from 3 to 5"),
        (attack("NW1", "SW1", move_in=6), "move_in must be from 3 to 5"),
        (support("NW1", 1), "cannot support yourself"),
        (support("SE2", 3), "from 1 to 2"),
        (support("Z", 1), "unknown territory 'Z'"),
        (transport("NW1", "SW1", 1), "SW1 is not yours"),
        (transport("NW1", "NW2", 6), "from 1 to 5"),
        (transport("NW2", "NW1", 1), "no troop to spare"),
        (reinforce("NW1", 1), "no reinforcements left"),
        (talk_to("Red"), "you may talk to Blue or Green or Yellow"),
        ({"type": "accept"}, "outside a talk"),
    ],
)
def test_an_illegal_order_gets_its_reason(action, reason):
    with pytest.raises(IllegalMove, match=reason):
        send(arranged({"NW1": ("Red", 6), "NW2": ("Red", 1)}), action)


@pytest.mark.parametrize("move_in", [None, 3])
def test_a_conqueror_moves_in_all_but_one_or_as_many_as_it_says(move_in):
    game = arranged({"NW1": ("Red", 40)})
    conquer(game, "NW1", "SW1", move_in=move_in)
    pairs = [pair for each in game.state.rolls for pair in zip(*each["dice"], strict=False)]
    left = 40 - sum(ours <= theirs for ours, theirs in pairs)
    assert sum(ours > theirs for ours, theirs in pairs) == 3
    moved = move_in or left - 1
    assert (cell(game, "NW1"), cell(game, "SW1")) == (("Red", left - moved), ("Red", moved))


def test_support_is_new_troops_and_its_recipient_learns_who_gave():
    game = arranged()
    send(game, support("SE2", 2))
    assert cell(game, "SE2") == ("Yellow", 5)
    assert [cell(game, name)[1] for name in ("NW1", "NW2", "NW3")] == [3, 3, 3]
    assert [(event["by"], event["troops"]) for event in game.view(3)["events"]] == [("Red", 2)]
    assert game.view(2)["events"] == []
    assert game.view(2)["changes"] == [{"territory": "SE2", "owner": "Yellow", "troops": 5}]
    with pytest.raises(IllegalMove, match="no support token left"):
        send(game, support("X", 1))


def test_a_transport_ends_the_turn():
    game = arranged()
    send(game, transport("NW1", "NW2", 2))
    assert (cell(game, "NW1"), cell(game, "NW2"), game.actors) == (("Red", 1), ("Red", 5), (1,))


def test_the_last_action_ends_the_turn_and_cannot_open_a_talk():
    game = arranged(max_actions=2)
    send(game, support("X", 1))
    with pytest.raises(IllegalMove, match="last action"):
        send(game, talk_to("Blue"))
    send(game, support("X", 1), reinforce("SW3", 1), reinforce("SW3", 1))
    assert (cell(game, "SW3"), game.actors) == (("Blue", 7), (2,))


def test_a_player_with_no_territory_is_out_and_worth_three_troops():
    game = arranged({"NW1": ("Red", 40), "SW2": ("Green", 1), "SW3": ("Green", 1)})
    conquer(game, "NW1", "SW1", move_in=5)
    assert cell(game, "SW1") == ("Red", 8)
    assert game.view(3)["alive"] == ["Red", "Green", "Yellow"]
    assert game.view(3)["events"] == [{"n": 1, "round": 1, "type": "out", "player": "Blue"}]
    send(game, END)
    assert game.actors == (2,)


@pytest.mark.parametrize("max_actions", [1, 60])
def test_the_match_stops_at_the_conquest_that_completes_an_objective(max_actions):
    game = arranged(
        {"SE1": ("Red", 40), "SE2": ("Yellow", 1)}, max_actions=max_actions, dice_seed=2
    )
    send(game, attack("SE1", "SE2"))
    outcome = game.outcome()
    assert (game.actors, outcome["utilities"]) == ((), [1, 0, 0, 0])
    assert outcome["summary"] == {"ended": "objective", "winner": 0, "round": 1}


def test_another_seats_objective_wins_nothing():
    game = arranged({"SE1": ("Red", 40)}, values=["NE+SW", "NW+SE", "NW+SE", "SW+NE"])
    conquer(game, "SE1", "SE2")
    assert game.actors == (0,)


def test_fifty_rounds_are_a_draw():
    game = dealt()
    send(game, *[END] * 200)
    outcome = game.outcome()
    assert outcome["summary"] == {"ended": "draw", "winner": None, "round": 50}
    assert (game.actors, outcome["utilities"], outcome["metrics"]["draw"]) == ((), [0] * 4, True)


def test_a_seat_misses_no_news_and_keeps_only_a_window_of_it():
    game = arranged({"NW1": ("Red", 90), "SW1": ("Blue", 90)}, history=2)
    send(game, *[attack("NW1", "SW1")] * 20, END)
    assert [event["n"] for event in game.view(1)["events"]] == list(range(1, 21))
    send(game, reinforce("SW1", 1))
    assert [event["n"] for event in game.view(1)["events"]] == [19, 20]
