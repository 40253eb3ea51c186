"""A served leaderboard cannot be climbed by luck, by high stakes or with a second account."""

from itertools import permutations

import numpy as np

from arena.server.standings import board
from arena.server.standings.identity import Identity

SKILL = {"good": 6, "fair": 3, "poor": 0}
WHO = {name: Identity(name, "builtin") for name in SKILL}
WHO |= {name: Identity(name, "agent", account="one") for name in ("cheat", "newcomer")}
WHO |= {f"feeder{n}": Identity(f"feeder{n}", "agent", account="two") for n in range(5)}


def honest(agents, times, stakes=1):
    chance = np.random.default_rng(0)
    return [
        {
            "agents": pair,
            "gains": [stakes * (SKILL.get(agent, 1.5) + chance.normal()) for agent in pair],
            "setting": stakes,
        }
        for pair in times * list(permutations(agents, 2))
    ]


def order(results):
    return [rating["agent"] for rating in board.board_from(results, WHO)["ratings"]]


def test_one_lucky_match_ranks_nobody():
    lucky = {"agents": ["newcomer", "good"], "gains": [500, 0], "setting": 1}
    results = [*honest([*SKILL, "cheat"], 5), lucky]
    assert order(results) == ["good", "fair", "cheat", "poor"]
    assert "newcomer" in board.board_from(results, WHO)["notes"][-1]


def test_a_second_account_cannot_feed_an_agent_under_any_number_of_names():
    fed = [
        {"agents": ["cheat", f"feeder{n % 5}"][::way], "gains": [90, 0][::way], "setting": 1}
        for n in range(100)
        for way in (1, -1)
    ]
    assert order(fed) == []
    others = honest([*SKILL, "cheat"], 10) + honest([*SKILL, "feeder0"], 2)
    assert [agent for agent in order(others + fed) if "feeder" not in agent] == [
        "good",
        "fair",
        "cheat",
        "poor",
    ]


def test_high_stakes_buy_no_place():
    rich = [each for each in honest([*SKILL, "cheat"], 3, 10**6) if "cheat" in each["agents"]]
    assert order(honest([*SKILL, "cheat"], 10) + rich) == ["good", "fair", "cheat", "poor"]


def test_a_crowd_of_passing_names_does_not_push_regulars_off_the_board(monkeypatch):
    monkeypatch.setattr(board, "MOST_RANKED", 4)
    passing = [{"agents": [f"feeder{n}", "good"], "gains": [2, 1], "setting": 1} for n in range(5)]
    found = board.board_from(passing + honest([*SKILL, "cheat"], 5), WHO)
    assert {rating["agent"] for rating in found["ratings"]} == {*SKILL, "cheat"}
    assert "Only the 4 most active" in found["notes"][-1]


def meetings(one, other, gains, times):
    return [
        {"agents": [one, other][::way], "gains": gains[::way], "setting": 1}
        for _ in range(times)
        for way in (1, -1)
    ]


def test_a_second_account_cannot_pose_as_a_hard_opponent():
    """It gives the cheat a little less than its usual gain, and everyone else far less."""
    posed = meetings("cheat", "feeder0", [1, 0], 200)
    for rival, skill in SKILL.items():
        posed += meetings(rival, "feeder0", [skill - 20, 0], 200)
    ranked = order(honest([*SKILL, "cheat"], 10) + posed)
    assert [agent for agent in ranked if agent != "feeder0"] == ["good", "fair", "cheat", "poor"]


def test_a_second_account_cannot_turn_a_few_lucky_matches_into_enough_evidence():
    lucky = [{"agents": ["cheat", rival], "gains": [30, 0], "setting": 1} for rival in SKILL]
    padding = meetings("cheat", "feeder0", [0, 0], 20)
    assert order(honest(SKILL, 10) + lucky + padding) == ["good", "fair", "poor"]


def test_a_second_account_that_never_meets_the_agent_cannot_flatter_it():
    """It plays badly only where the cheat plays, which makes that opponent look hard."""
    staged = meetings("feeder0", "poor", [-30, 0], 300) + meetings("cheat", "poor", [1.5, 0], 300)
    for rival in "good", "fair":
        staged += meetings("feeder0", rival, [1.5, SKILL[rival]], 300)
    ranked = order(honest([*SKILL, "cheat"], 10) + staged)
    assert ranked.index("fair") < ranked.index("cheat")


def test_a_second_account_cannot_make_the_agents_own_setting_look_hard():
    staged = [
        {"agents": [agent, "fair"], "gains": [gained, 3], "setting": "rare"}
        for agent, gained in 100 * [("cheat", 1.5), ("feeder0", -9)]
    ]
    usual = honest([*SKILL, "cheat"], 10) + honest([*SKILL, "feeder0"], 40)
    ranked = order(usual + staged)
    assert ranked.index("fair") < ranked.index("cheat")
