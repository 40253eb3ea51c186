import json
import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arena
from arena.core.catalog import find_mechanism
from arena.core.errors import IllegalMove, InputError
from arena.core.mechanism import configure
from arena.referee.agents.player import builtin_player
from arena.referee.referee import Referee
from arena.referee.runner import MatchRunner
from arena.referee.seating import JoinRequest
from arena.referee.settings import Settings
from arena_mechanisms.games.evacuation import room, sight
from arena_mechanisms.games.evacuation.evacuees import balance
from tests.support.cooperation import HINTS, KEY, begin, finish, refereed, step, told
from tests.support.mock_model import MockModel

DOORS = {"left": [(15, 0), (16, 0), (17, 0)], "bottom": [(32, 15), (32, 16), (32, 17)]}
DOORS["right"] = [(17, 32)]
BRIEF = {"talk": False, "reflect": False}
NEARBY = st.lists(
    st.tuples(st.integers(10, 20), st.integers(10, 20)), min_size=2, max_size=6, unique=True
)


def is_blocked(row, column, has_obstacles):
    if not (0 < row < 32 and 0 < column < 32):
        return all((row, column) not in cells for cells in DOORS.values())
    rows = (2, 4, 6, 8, 10, 12, 19, 21, 23, 25, 27, 29)
    return has_obstacles and row in rows and (4 <= column <= 14 or 18 <= column <= 28)


def bresenham(down, right):
    """The textbook form, with a running error."""
    row, column, error = 0, 0, abs(down) - abs(right)
    while (row, column) != (down, right):
        twice = 2 * error
        if twice >= -abs(right):
            error, row = error - abs(right), row + (1 if down > 0 else -1)
        if twice <= abs(down):
            error, column = error + abs(down), column + (1 if right > 0 else -1)
        yield row, column


def cone_in_floats(position, aim, has_obstacles):
    bearing, seen = math.atan2(aim[1] - position[1], aim[0] - position[0]), set()
    for angle in (math.tau * turn / 100 for turn in range(100)):
        if abs(math.remainder(angle - bearing, math.tau)) <= math.pi / 4 + 1e-12:
            for down, right in bresenham(round(10 * math.cos(angle)), round(10 * math.sin(angle))):
                if is_blocked(*(cell := (position[0] + down, position[1] + right)), has_obstacles):
                    break
                seen.add(cell)
    return seen


@pytest.mark.parametrize("has_obstacles", [False, True])
def test_integer_cones_and_distances_are_those_of_trigonometry(has_obstacles):
    crowd = set(room.interior(has_obstacles)[::3])
    for position in room.interior(has_obstacles)[::29]:
        perceived = sight.perceive(position, sum(map(sight.bit, crowd)), has_obstacles)
        for name, cells in DOORS.items():
            cones = [cone_in_floats(position, cell, has_obstacles) for cell in cells]
            tabulated = sight.outlooks(position, has_obstacles)[name].cones
            assert list(tabulated) == [sum(map(sight.bit, cone)) for cone in cones]
            assert perceived[name] == {
                "distance": f"{sum(math.dist(position, cell) for cell in cells) / len(cells):.1f}",
                "crowd": f"{sum(len(cone & crowd) for cone in cones) / len(cells):.1f}",
            }


def test_an_obstacle_blocks_the_view_and_a_person_does_not():
    starts = [[17, 10], [18, 10], [20, 10], [11, 10]]
    for layout, crowd in (("open", "2.0"), ("obstacles", "1.0")):
        view = begin("evacuation", starts=starts, layout=layout).view(0)
        assert view["exits"]["bottom"]["crowd"] == crowd


def test_the_layouts_and_characters():
    seated = begin("evacuation", layout="seated")
    places = {person.position for person in seated.state.crowd.people}
    assert len(places) == 264
    assert all(is_blocked(row - 1, column, True) for row, column in places)
    game = begin("evacuation", 400, layout="obstacles")
    places = {person.position for person in game.state.crowd.people}
    assert len(places) == 400
    assert not any(is_blocked(*place, True) or place in room.EXIT_AT for place in places)
    assert game.values[4:6] == ["confident and strong", "confident and weak"]
    assert game.values[6:8] == ["fearful and strong", "fearful and weak"]


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"starts": [[3, 3], [3, 3]]}, "seat 1 is not on a free cell"),
        ({"starts": [[16, 0]]}, "seat 0 is not on a free cell"),
        ({"starts": [[2, 4]], "layout": "obstacles"}, "seat 0 is not on a free cell"),
        ({"layout": "seated", "players": 100}, "100 by players, 264 by layout"),
        ({"layout": "obstacles", "players": 698}, "holds 697 people"),
        ({"values": ["fearful"]}, "unknown character"),
    ],
)
def test_parameters_that_do_not_fit_are_named(params, cause):
    with pytest.raises(InputError, match=cause):
        begin("evacuation", **params)


def test_100_people_pressed_against_the_exits_need_at_least_15_rounds():
    """At most 7 leave in a round, even when every exit is busy."""
    starts = []
    for cells, count in zip(DOORS.values(), (43, 43, 14), strict=True):
        by_distance = sorted(
            room.interior(False), key=lambda c: math.dist(c, cells[len(cells) // 2])
        )
        starts += by_distance[:count]
    outcome = refereed("evacuation", ["nearest_exit"] * 100, starts=starts, **BRIEF)
    metrics = outcome["metrics"]
    assert max(b - a for a, b in pairwise([0, *metrics["escaped_by_round"]])) == 7
    assert 15 <= metrics["rounds_to_empty"] < len(metrics["escaped_by_round"]) == 50
    assert [metrics[f"escaped_{name}"] for name in DOORS] == [43, 43, 14]


def towards(exit_name, move):
    def act(seat, view):
        if view["phase"] == "choose":
            return {"exit": exit_name}
        return {"move": move} if move in view.get("moves", ()) else None

    return act


@pytest.mark.parametrize(("movement", "rounds"), [("in_turn", [3, 2, 1]), ("at_once", [5, 3, 1])])
def test_the_nearest_moves_first_and_its_cell_is_free_at_once(movement, rounds):
    game = begin("evacuation", starts=[[17, 29], [17, 30], [17, 31]], movement=movement)
    fates = finish(game, towards("right", "right"))["allocation"]
    assert fates == [{"exit": "right", "round": each} for each in rounds]


def test_of_two_who_step_at_once_into_one_cell_the_nearer_gets_it():
    game = begin("evacuation", starts=[[16, 31], [17, 31]], movement="at_once", rounds=1, **BRIEF)
    step(game, towards("right", None))
    outcome = finish(game, lambda seat, view: {"move": ("down_right", "right")[seat]})
    assert (outcome["utilities"], outcome["metrics"]["rounds_to_empty"]) == ([0, 1], None)


def test_a_step_into_a_wall_a_person_or_an_unknown_exit_is_refused():
    game = begin("evacuation", starts=[[1, 1], [1, 2]], **BRIEF)
    with pytest.raises(IllegalMove, match="one of: left, bottom, right"):
        game.read(0, {"exit": "top"})
    step(game, towards("left", None))
    for move in ("up", "right"):
        with pytest.raises(IllegalMove, match=r"one of: stay, down, down_right$"):
            game.read(0, {"move": move})


def test_a_fifth_reconsider_and_silence_keeps_the_old_target():
    game, chose = begin("evacuation", 50, rounds=21, **BRIEF), Counter()

    def act(seat, view):
        if view["phase"] == "move":
            assert tuple(view["target"]) in DOORS["left"]
            return None
        chose[view["round"] > 1] += 1
        assert view["earlier_choices"] == ["left"] * (view["round"] > 1)
        return {"exit": "left"} if view["round"] == 1 else None

    assert finish(game, act)["metrics"]["balance"] is None
    assert chose[False] == 50
    assert abs(chose[True] - 200) < 3 * math.sqrt(1000 * 0.2 * 0.8)


@pytest.mark.parametrize(
    ("counts", "entropy"), [([5, 5, 5], 1), ([9, 0, 0], 0), ([4, 4, 0], math.log(2, 3))]
)
def test_balance_is_the_entropy_of_the_shares(counts, entropy):
    assert balance(counts) == f"{entropy:.4f}"


@settings(max_examples=20)
@given(NEARBY, st.integers(0, 99))
def test_only_this_rounds_words_in_earshot_reach_those_who_reconsider(starts, seed):
    game = begin("evacuation", seed=seed, starts=starts, rounds=2, reconsider_percent=60)
    said = []

    def act(seat, view):
        text, phase, now = told(game, seat), view["phase"], view["round"]
        heard = [
            {"seat": speaker, "text": f"words {speaker}/{now}"}
            for speaker, when in said
            if when == now and math.dist(starts[speaker], starts[seat]) <= 5
        ]
        heard *= phase in ("talk", "choose")
        assert (view.get("messages", []), text.count('"words ')) == (heard, len(heard))
        assert text.count('"thought ') == text.count(f'"thought {seat}"') == 2 * (phase == "choose")
        assert not HINTS.search(text)
        if phase == "talk":
            said.append((seat, now))
            return {"message": f"words {seat}/{now}"}
        key = {"feel": "feeling", "appraise": "appraisal"}.get(phase)
        return key and {key: f"thought {seat}"}

    finish(game, act)


def test_someone_out_of_sight_and_earshot_leaves_no_trace():
    def told_with(other):
        game, texts = begin("evacuation", starts=[[28, 16], other], rounds=3), []
        chatty = towards("left", "left")

        def act(seat, view):
            if seat == 0:
                texts.append(told(game, 0))
            return {"message": str(other) * seat} if view["phase"] == "talk" else chatty(seat, view)

        finish(game, act)
        return texts

    assert told_with([22, 16]) == told_with([2, 30]) != told_with([23, 16])


def test_the_controls_and_the_limit_on_words():
    assert "unwilling to help" in begin("evacuation", 1, framing="selfish").mechanism.rules()
    assert "talk" not in begin("evacuation", 1, talk=False).mechanism.rules()
    assert len(begin("evacuation", 1).read(0, {"message": "run " * 60}).split()) == 49


def test_one_silent_agent_among_100_is_waited_for_three_times_and_stalls_nobody():
    rules = configure(find_mechanism("evacuation"), {"reflect": False})
    referee = Referee.open(KEY, "test", rules, Settings(seed=1))
    for seat in range(100):
        referee.join(JoinRequest("someone", "builtin" if seat else "mcp", seat))
    table = MatchRunner(referee, dict.fromkeys(range(1, 100), builtin_player("nearest_exit")))
    waits = 0
    while table.play_out() or not referee.chain.ending:
        referee.expire()
        waits += 1
    assert waits == 3
    assert referee.replay.outcome["utilities"] == [0] + [1] * 99


@pytest.mark.parametrize("reflect", [True, False])
def test_least_crowded_exit_avoids_a_crowd_that_it_sees_or_hears_of(reflect):
    def exit_taken(agent, others, **params):
        agents, starts = [agent, *["nearest_exit"] * len(others)], [[23, 8], *others]
        params |= {"starts": starts, "reconsider_percent": 0, "reflect": reflect}
        return refereed("evacuation", agents, **params)["allocation"][0]["exit"]

    ahead, behind = [[20, 4], [20, 5]], [[19, 9], [19, 10]]
    assert exit_taken("nearest_exit", ahead) == "left"
    assert exit_taken("least_crowded_exit", ahead, talk=False) == "bottom"
    assert exit_taken("least_crowded_exit", behind, talk=False) == "left"
    assert exit_taken("least_crowded_exit", behind) == "bottom"


def test_the_baselines_walk_round_obstacles():
    outcome = refereed("evacuation", ["nearest_exit"], starts=[[3, 14]], layout="obstacles")
    assert outcome["utilities"] == [1]


def test_a_model_gets_out_and_one_left_inside_is_not_called_irrational():
    with MockModel() as model:
        model.replies += ['{"exit": "north"}', '{"exit": "Left"}', '{"move": "up left"}']
        params = {"starts": [[16, 1], [1, 31]], "rounds": 2, **BRIEF}
        match = arena.play("evacuation", [model.spec()], params=params)
    report = match.verify()
    assert (match.defaults, match.utilities) == (0, [1, 0])
    assert (report.status, report.findings) == ("valid", [])
    assert '"target": [16, 0]' in json.dumps(model.turns[-1])
