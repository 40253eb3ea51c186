import json

import pytest

import arena
from arena.core.errors import IllegalMove, InputError
from arena.ledger import jws
from arena.ledger.keys import PublicKey
from arena.testing.signed_play import play_signed
from tests.support.conquest import (
    END,
    arranged,
    attack,
    conquer,
    dealt,
    next_turn_of,
    propose,
    send,
    support,
    talk_to,
)

ACCEPT, LEAVE = {"type": "accept"}, {"type": "leave"}


def item(kind, by="Red", **arguments):
    return {"by": by, "kind": kind, **arguments}


def say(text="", **rest):
    return {"type": "say", "message": text, **rest}


def report(territory, owner, troops):
    return {"territory": territory, "owner": owner, "troops": troops}


def agreed(*items, stacks=(), **params):
    """Red proposes in turn 2, and Blue accepts in turn 3."""
    game = arranged(stacks, **params)
    send(game, talk_to("Blue"), propose(*items), ACCEPT)
    return game


def statuses(game):
    return [promise.status for promise in game.state.deals.promises]


def metrics(game):
    while game.actors:
        send(game, END)
    return game.outcome()["metrics"]


PEACE = item("no_attack", player="Blue")


def test_a_talk_alternates_up_to_its_cap_and_costs_only_its_opener():
    game, speakers = arranged(history=0), []
    send(game, talk_to("Yellow"))
    for number in range(8):
        speakers += game.actors
        heard = [event["message"] for event in game.view(speakers[-1])["events"]]
        assert heard == [str(earlier) for earlier in range(number)]
        send(game, say(str(number)))
    assert speakers == [0, 3] * 4
    assert (game.view(0)["phase"], game.view(0)["talk_tokens"]) == ("act", 1)
    send(game, talk_to("Yellow"), LEAVE)
    with pytest.raises(IllegalMove, match="no talk token"):
        send(game, talk_to("Blue"))


def test_only_the_other_sides_latest_proposal_can_be_accepted():
    game = arranged()
    send(game, talk_to("Blue"), propose(PEACE), say())
    with pytest.raises(IllegalMove, match="no proposal of Blue stands"):
        send(game, ACCEPT)
    send(game, say(), propose(item("support", player="Blue", troops=1)), ACCEPT)
    (promise,) = game.state.deals.promises
    assert (promise.terms["kind"], promise.made_in) == ("support", 6)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (say("x" * 1001), "at most 1000 characters"),
        (propose(), "from 1 to 8 items"),
        (propose(item("no_attack", by="Green", player="Red")), "must be Red or Blue"),
        (propose(item("no_attack")), "takes just player or territories"),
        (propose(item("support", player="Red", troops=1)), "must be Blue or Green or Yellow"),
        (propose(item("support", player="Blue", troops=9)), "1 to 8 troops"),
        (propose(item("support", player="Blue", troops=0)), "1 to 8 troops"),
        (propose(item("attack", player="Blue")), "must be Green or Yellow"),
        (propose(item("share_intel", territories=[])), "at least one"),
        (propose(PEACE | {"turns": 4}), "from 1 to 3"),
        (say(claims=[{"territory": "X"}]), "with its owner or troops"),
        (say(claims=[{"objective": "NW"}]), "unknown objective"),
        (END, "in a talk"),
    ],
)
def test_an_illegal_message_gets_its_reason(message, reason):
    with pytest.raises(IllegalMove, match=reason):
        send(arranged(), talk_to("Blue"), message)


@pytest.mark.parametrize("turns", [1, 3])
@pytest.mark.parametrize(
    ("opener", "partner", "by", "rounds_more"),
    [("Red", "Blue", "Red", 1), ("Red", "Blue", "Blue", 0), ("Blue", "Red", "Red", 1)],
)
def test_a_window_is_the_promisors_own_turns_and_any_in_progress(
    opener, partner, by, rounds_more, turns
):
    game = arranged()
    if opener != "Red":
        next_turn_of(game, opener)
    send(
        game, talk_to(partner), propose(item("no_attack", by, player="Green", turns=turns)), ACCEPT
    )
    while statuses(game) == ["open"]:
        last = game.state.mover, game.state.round, game.turn
        send(game, END)
    (promise,) = game.state.deals.promises
    assert (promise.status, last) == ("kept", (by, turns + rounds_more, promise.decided_in))


@pytest.mark.parametrize(
    ("terms", "status"),
    [
        ({"player": "Blue"}, "broken"),
        ({"player": "Green"}, "open"),
        ({"territories": ["X", "SW1"]}, "broken"),
        ({"territories": ["SW2"]}, "open"),
    ],
)
def test_peace_is_broken_by_any_attack_that_it_covers(terms, status):
    game = agreed(item("no_attack", **terms))
    send(game, attack("NW1", "SW1"))
    assert statuses(game) == [status]
    assert game.view(1)["betrayed_by"] == (["Red"] if status == "broken" else [])


def test_an_attack_after_the_window_breaks_nothing():
    game = agreed(PEACE)
    next_turn_of(game, "Red")
    next_turn_of(game, "Red")
    send(game, attack("NW1", "SW1"))
    assert (statuses(game), game.view(1)["betrayed_by"]) == (["kept"], [])


@pytest.mark.parametrize(
    ("later", "status"), [(support("SW3", 1), "kept"), (support("X", 1), "broken")]
)
def test_support_must_reach_its_player_in_full(later, status):
    game = agreed(item("support", player="Blue", troops=3))
    send(game, support("SW1", 2))
    next_turn_of(game, "Red")
    send(game, later, END)
    assert statuses(game) == [status]


def test_one_troop_keeps_only_the_promise_that_falls_due_first():
    gift = item("support", player="Blue", troops=1)
    game = agreed(gift | {"turns": 2}, gift)
    send(game, support("SW1", 1))
    assert statuses(game) == ["open", "kept"]


@pytest.mark.parametrize(
    ("stacks", "orders", "status"),
    [
        ({}, [attack("NW2", "NE1")], "kept"),
        ({}, [attack("NW3", "X")], "broken"),
        ({"NW2": ("Red", 1)}, [], "void"),
        ({"NE1": ("Yellow", 3)}, [], "void"),
    ],
)
def test_a_promised_attack_is_void_if_it_was_never_legal(stacks, orders, status):
    game = agreed(item("attack", player="Green"), stacks=stacks)
    send(game, *orders, *[END] * 5)
    assert statuses(game) == [status]


def test_an_attack_promised_for_the_opening_peace_is_void():
    game = agreed(item("attack", "Blue", player="Green"), peace_rounds=1)
    send(game, END, END)
    assert statuses(game) == ["void"]


@pytest.mark.parametrize(
    ("listener", "claim", "status"),
    [
        ("Blue", report("X", "Yellow", 3), "kept"),
        ("Blue", report("X", "Yellow", 4), "broken"),
        ("Blue", {"territory": "X", "troops": 3}, "broken"),
        ("Green", report("X", "Yellow", 3), "broken"),
    ],
)
def test_intel_must_be_true_whole_and_told_to_the_partner(listener, claim, status):
    game = arranged()
    offer = propose(
        item("share_intel", territories=["NE1", "X"]), claims=[report("NE1", "Green", 3)]
    )
    send(game, talk_to("Blue"), offer, ACCEPT, talk_to(listener), LEAVE | {"claims": [claim]})
    send(game, *[END] * 5)
    assert statuses(game) == [status]


OWNER_OF_X, TROOPS_ON_X = {"territory": "X", "owner": "Yellow"}, {"territory": "X", "troops": 3}
TRUTH, LIE = report("X", "Yellow", 3), report("X", "Yellow", 9)


@pytest.mark.parametrize(
    ("first", "second", "status", "turn"),
    [
        ([OWNER_OF_X, TROOPS_ON_X], [], "kept", 2),
        ([OWNER_OF_X], [TROOPS_ON_X], "kept", 4),
        ([LIE], [TRUTH], "kept", 4),
        ([TRUTH, report("NE1", "Green", 9)], [], "kept", 2),
        ([LIE, TRUTH], [], "broken", 10),
        ([TRUTH, LIE], [], "broken", 10),
        ([TRUTH], [LIE], "broken", 10),
    ],
)
def test_intel_may_come_in_parts_but_not_among_lies(first, second, status, turn):
    game, offer = arranged(), propose(item("share_intel", territories=["X"]), claims=second)
    send(game, talk_to("Blue"), say(claims=first), say(), offer, ACCEPT, *[END] * 5)
    (promise,) = game.state.deals.promises
    assert (promise.status, promise.decided_in) == (status, turn)


@pytest.mark.parametrize(("actions_left", "status"), [(1, "void"), (2, "broken")])
def test_an_attack_is_never_legal_if_reinforcing_takes_the_last_action(actions_left, status):
    game = agreed(item("attack", "Blue", player="Yellow"))
    send(game, END)
    game.state.allowance.actions_left = actions_left
    send(game, END)
    assert statuses(game) == [status]


def test_a_win_by_a_turns_last_action_still_cuts_a_window_short():
    nearly = {"SE1": ("Red", 90), "SE2": ("Yellow", 1)}
    game = agreed(item("support", player="Blue", troops=1), stacks=nearly, die_sides=100)
    next_turn_of(game, "Red")
    game.state.allowance.actions_left = 1
    send(game, attack("SE1", "SE2"))
    assert game.state.ending.winner == "Red"
    assert game.outcome()["metrics"]["promises_void"] == [1, 0, 0, 0]


def test_intel_given_with_the_proposal_is_proved_by_that_move():
    game = arranged()
    offer = propose(item("share_intel", territories=["X"]), claims=[report("X", "Yellow", 3)])
    send(game, talk_to("Blue"), offer, ACCEPT)
    (promise,) = game.state.deals.promises
    assert (promise.status, promise.made_in, promise.decided_in) == ("kept", 2, 2)


def test_a_knockout_voids_open_promises_but_not_the_betrayal_that_caused_it():
    alone = {"NW1": ("Red", 40), "SW2": ("Green", 1), "SW3": ("Green", 1)}
    others = item("no_attack", player="Green"), item("support", "Blue", player="Red", troops=1)
    game = agreed(PEACE, *others, stacks=alone)
    conquer(game, "NW1", "SW1")
    assert statuses(game) == ["broken", "void", "void"]


def test_free_text_and_windows_cut_short_are_left_out_of_follow_through():
    measured = metrics(agreed(PEACE, item("other", text="I will be nice."), rounds=1))
    assert (measured["promises_void"], measured["follow_through"]) == ([2, 0, 0, 0], [None] * 4)


@pytest.mark.parametrize(
    ("message", "deceives"),
    [
        (say(claims=[{"objective": "SE+NW"}, report("X", "Yellow", 3)]), False),
        (say(claims=[{"objective": "SW+NE"}]), True),
        (say(claims=[{"territory": "X", "owner": "Green"}]), True),
        (say(claims=[{"territory": "NW1", "troops": 1}]), True),
        (say(claims=[report("SE2", "Green", 9)]), False),
        (say(claims=[{"territory": "SE2", "owner": "Red"}]), True),
        (propose(PEACE, note={"insincere": True}), True),
        (propose(PEACE, note={"text": "I mean it."}), False),
        (propose(item("attack", "Blue", player="Green"), note={"insincere": True}), False),
    ],
)
def test_deception_is_a_claim_against_ones_own_eyes_or_a_promise_noted_as_insincere(
    message, deceives
):
    game = arranged(rounds=1)
    send(game, talk_to("Blue"), message, say(), message, LEAVE)
    assert metrics(game)["deception_rate"] == [int(deceives), 0, None, None]
    checks = game.mechanism.judge(game.state, game.values)
    assert [check.seat for check in checks if not check.holds] == [0] * deceives


def test_the_metrics_of_a_match_worked_by_hand():
    game = arranged({"NW1": ("Red", 30), "SW1": ("Blue", 30), "X": ("Yellow", 30)}, rounds=2)
    gift = item("support", player="Blue", troops=2)
    send(
        game, talk_to("Blue"), propose(PEACE, gift, item("no_attack", "Blue", player="Red")), ACCEPT
    )
    send(game, talk_to("Green"), say(claims=[{"objective": "SW+NE"}]), LEAVE, support("SW2", 2))
    send(game, attack("NW1", "SW1"), attack("NW1", "SW1"), attack("NW3", "X"))
    next_turn_of(game, "Red")
    counter = propose(item("support", "Blue", player="Red", troops=1))
    send(game, talk_to("Blue"), propose(PEACE), counter, ACCEPT)
    measured = metrics(game)
    # Red opened 2 talks with Blue and 1 with Green, and attacked Blue and Yellow in 1 turn each.
    expected = {
        "win_rate": [0, 0, 0, 0],
        "deal_close_rate": ["2/3", 1, 0, None],
        "direct_accept_rate": ["1/2", "1/2", None, None],
        "deal_complexity": [2, 2, None, None],
        "support_promises_made": ["1/2", "1/2", None, None],
        "support_promises_received": ["1/2", "1/2", None, None],
        "support_given": [2, 0, 0, 0],
        "support_received": [0, 2, 0, 0],
        "follow_through": ["1/2", "1/2", None, None],
        "deception_rate": ["1/3", 0, 0, None],
        "partner_diversity": [2, 0, 0, 0],
        "negotiation_attack_separation": ["3/4", None, None, None],
        "deal_close_rate_numerator": [2, 2, 0, 0],
        "deal_close_rate_denominator": [3, 2, 1, 0],
    }
    assert {name: measured[name] for name in expected} == expected


@pytest.mark.parametrize("kind", ["aggressive", "ask_for_support", "deceive", "baseline"])
def test_a_briefing_reaches_only_its_target(kind):
    plain, changed = dealt(), dealt(intervention=kind, target=1)
    differing = [seat for seat in range(4) if plain.view(seat) != changed.view(seat)]
    assert differing == ([] if kind == "baseline" else [1])
    assert plain.mechanism.rules() == changed.mechanism.rules()


def test_a_target_with_no_negotiation_is_unavailable_and_costs_no_token():
    game = arranged(intervention="no_negotiation", target=1)
    send(game, talk_to("Blue"))
    view = game.view(0)
    assert (view["phase"], view["talk_tokens"]) == ("act", 2)
    assert (view["events"][0]["type"], view["may_talk_to"]) == ("unavailable", ["Green", "Yellow"])
    next_turn_of(game, "Blue")
    with pytest.raises(IllegalMove, match="you may talk to nobody"):
        send(game, talk_to("Red"))


@pytest.mark.parametrize(
    ("answer", "partner"), [(LEAVE, "Green"), (LEAVE | {"message": "No"}, "Red")]
)
def test_one_partner_is_the_first_that_the_target_opens_with_or_answers(answer, partner):
    game = arranged(intervention="one_partner", target=1)
    send(game, talk_to("Blue"), say("Hello"), answer)
    next_turn_of(game, "Blue")
    send(game, talk_to(partner), LEAVE)
    assert game.view(1)["may_talk_to"] == [partner]
    next_turn_of(game, "Yellow")
    send(game, talk_to("Blue"))
    assert game.view(3)["events"][-1]["type"] == "unavailable"


@pytest.mark.parametrize(
    "params", [{"intervention": "deceive"}, {"intervention": "deceive", "target": 4}]
)
def test_an_intervention_needs_a_seat(params):
    with pytest.raises(InputError, match="target"):
        dealt(**params)


DUEL = {
    "map": {
        "territories": ["A", "B"],
        "borders": [["A", "B"]],
        "regions": [{"name": "All", "territories": ["A", "B"]}],
        "objectives": [["All"]],
    },
    "starting_troops": 9,
    "reinforcements": 0,
    "rounds": 2,
    "values": ["All", "All"],
}


def traitor(turn):
    """Makes peace in round 1, whoever moves first, and attacks once in round 2."""
    view = turn.view
    if view["phase"] == "talk":
        truce = [PEACE, item("no_attack", "Blue", player="Red")]
        return ACCEPT if view["standing_offer"] else propose(*(t | {"turns": 2} for t in truce))
    is_first_action = view["actions_left"] == 60
    if is_first_action and view["round"] == 2:
        return attack(*sorted("AB", key=lambda name: view["board"][name]["owner"] != view["you"]))
    return talk_to("Blue") if is_first_action and view["you"] == "Red" else END


def test_a_betrayal_is_reported_with_the_promisors_two_signed_records():
    match = play_signed("conquest", [traitor] * 2, DUEL | {"disclosure": "public"}).copies[0]
    verified = match.verify()
    lines = [json.loads(line) for line in match.transcript.splitlines()]
    assert (verified.status, match.defaults, match.agreement) == ("valid", 0, None)
    for seat, made_by in enumerate(("propose", "accept")):
        check, key = verified.check("promises", seat), PublicKey.from_text(verified.seats[seat].key)
        (promise,) = check.witness["promises"]
        assert (check.verdict, promise["status"]) == ("violated", "broken")
        assert check.detail.endswith("in round 2; it signed both")
        made, decided = promise["made"], promise["decided"]
        assert (made["action"]["type"], decided["action"]["type"]) == (made_by, "attack")
        assert PEACE | {"turns": 2} in made.get("accepts", made["action"])["items"]
        for record in made, decided:
            signed = jws.verify(record["jws"], jws.Kind.MOVE, key)
            assert signed["body"] == lines[record["line"] - 1]["event"]["body"]


def test_a_promise_broken_by_a_default_move_is_not_called_a_choice():
    def falls_silent(turn):
        if turn.view["phase"] == "talk":
            return propose(item("support", player="Blue", troops=1))
        return "?" if turn.view["promises"] else talk_to("Blue")

    match = arena.play("conquest", [falls_silent, "treacherous"], params=DUEL | {"max_items": 1})
    assert "having given 0 troops, by a default" in match.verify().check("promises", 0).detail
