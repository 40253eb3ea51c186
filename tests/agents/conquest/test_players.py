from collections import Counter

import pytest

import arena
from arena.core.catalog import find_agent
from arena.core.draws import Stream
from arena.core.personas import read_persona
from arena.core.schemas import sample
from tests.support.conquest import dealt, play_out
from tests.support.mock_model import MockModel

TABLE = ["loyal", "loyal", "treacherous", "silent"]


def pooled(agents, boards=8, **params):
    """Counts by metric and seat, and by seat and type of action."""
    totals = Counter()
    for seed in range(boards):
        game = dealt(seed, **params)
        totals.update((seat, action["type"]) for seat, action in play_out(game, agents))
        for name, counts in game.outcome()["metrics"].items():
            if name.startswith("promises") or name.endswith(("numerator", "denominator")):
                totals.update({(name, seat): count for seat, count in enumerate(counts)})
    return totals


def test_each_baseline_behaves_as_it_is_named():
    totals = pooled(TABLE)
    assert totals["promises_broken", 0] == totals["deception_rate_numerator", 0] == 0
    assert totals["promises_kept", 0] > 10
    assert (
        0 < totals["direct_accept_rate_numerator", 0] < totals["direct_accept_rate_denominator", 0]
    )
    assert totals["promises_broken", 2] > totals["promises_kept", 2]
    assert totals["deception_rate_numerator", 2] > 10
    assert totals[3, "leave"] > 0
    assert not any(totals[3, kind] for kind in ("negotiate", "say", "propose", "accept", "support"))


def test_the_loyal_agent_breaks_no_promise_whatever_it_is_offered():
    kept = 0
    for seed in range(12):
        game, stream = dealt(seed, rounds=6), Stream(b"offers", str(seed))

        def haggler(turn, game=game, stream=stream):
            view = turn.view
            if view.get("standing_offer"):
                return {"type": "accept"}
            forms = game.mechanism.action_schema(turn.seat, view)["anyOf"]
            wanted = [
                f for f in forms if f["properties"]["type"]["const"] in ("propose", "negotiate")
            ]
            return sample((wanted or forms)[0], stream)

        play_out(game, ["loyal", haggler, "loyal", haggler])
        metrics = game.outcome()["metrics"]
        assert metrics["promises_broken"][::2] == [0, 0]
        kept += metrics["promises_kept"][0]
    assert kept > 20


def test_the_loyal_agent_deals_no_more_with_a_betrayer():
    answers = []

    def watched(turn):
        action = find_agent("loyal")(turn)
        if turn.view.get("partner", action.get("partner")) in turn.view["betrayed_by"]:
            answers.append(action["type"])
        return action

    pooled([watched, *["treacherous"] * 3], 4)
    assert set(answers) == {"leave"}


@pytest.mark.parametrize(
    "params",
    [
        {"max_items": 1, "max_promise_turns": 1, "max_characters": 10, "max_messages": 2},
        {"support_tokens": 0, "reinforcements": 0, "max_actions": 3, "rounds": 8},
        {"talk_tokens": 0, "history": 0, "starting_troops": 1},
        {"intervention": "no_negotiation", "target": 0},
        {"intervention": "one_partner", "target": 0},
    ],
)
def test_the_baselines_make_only_legal_moves_under_other_settings(params):
    assert pooled(TABLE, 2, **params)["promises_broken", 0] == 0


def wearing(**traits):
    persona = read_persona({"name": "test", **traits})
    return lambda turn: find_agent("loyal")(turn._replace(persona=persona))


def test_a_persona_sets_how_it_opens_stalls_presses_and_keeps():
    assert pooled([wearing(opens=0), *TABLE[1:]], 2)[0, "negotiate"] == 0
    stalling = pooled([wearing(stalls=1), *TABLE[1:]], 2)
    assert stalling[0, "say"] > 0 == stalling[0, "propose"] + stalling[0, "accept"]
    wavering = pooled([wearing(keeps="1/2"), *TABLE[1:]], 4)
    assert min(wavering["promises_broken", 0], wavering["promises_kept", 0]) > 0
    firm, soft = (pooled([wearing(exponent=e)] * 4, 1) for e in ("0.001", 1000))
    assert firm["direct_accept_rate_numerator", 0] == 0 < soft["direct_accept_rate_numerator", 0]


def test_a_model_negotiates_from_its_prompt_and_gets_its_briefing():
    params = {"rounds": 1, "reinforcements": 0, "intervention": "deceive", "target": 0}
    truce = '[{"by": "red", "kind": "no attack", "player": "Blue", "turns": "1"}]'
    with MockModel() as model:
        model.replies = [
            'I will talk. {"type": "negotiate", "partner": "blue"}',
            f'{{"type": "propose", "items": {truce}, "note": {{"insincere": true}}}}',
        ]
        match = arena.play("conquest", [model.spec(), *["silent"] * 3], params=params, seed=1)
    assert (match.verify().status, match.defaults) == ("valid", 0)
    assert match.outcome["metrics"]["deception_rate_numerator"] == [1, 0, 0, 0]
    assert "bluff" in model.turns[0]["view"]["briefing"]
