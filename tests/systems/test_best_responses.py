"""`exploit` and `solve` as commands and as tools, and with models and remote agents."""

import pytest

import arena
from tests.support.mock_model import MockModel
from tests.support.processes import Host, ToolError, run, run_json
from tests.support.reference import EXAMPLES

KUHN = "extensive_game"


def test_the_commands_write_policies_that_play_and_a_chart_whose_words_stay_text(tmp_path):
    game, chart, policy = tmp_path / "game.efg", tmp_path / "new" / "a.svg", tmp_path / "p.json"
    game.write_text(
        'EFG 2 R "" { "A" } p "" 1 1 "<script>\x1b[2J" { "a" "b" } 0 t "" 1 "" { 1 } t "" 0'
    )
    given = KUHN, "--scenario", game
    (found,) = run_json("exploit", *given, "--plot", chart, "--out", policy)
    assert (found["values"], found["best_response_values"]) == (["1/2"], [1])
    assert "&lt;script&gt;" in chart.read_text()
    assert "\x1b" not in run("exploit", *given).stdout + run("solve", *given).stdout
    (played,) = run_json("play", *given, "--agent", f"policy:{policy}", cwd=tmp_path)
    assert played["utilities"] == [1]
    assert "max_bid" in run("solve", "english", exits=2).stderr
    policy.write_text("{}")
    assert "not a policy" in run("play", KUHN, "--agent", f"policy:{policy}", exits=2).stderr


def test_a_target_that_is_missed_is_said_to_be():
    words = "first_price", "--seats", 2, "--param", "max_bid=5", "--iterations", 1
    assert "No equilibrium was found" in run("solve", *words).stdout
    (found,) = run_json("solve", *words)
    assert (found["reached_target"], found["nash_conv"] > 0.001) == (False, True)


def test_the_tools_answer_within_the_servers_budgets(server):
    assert server.call("exploit", mechanism=KUHN, agents=["random"])["nash_conv"] == "11/12"
    assert server.call("solve", mechanism=KUHN, target=0.01)["values"] == ["-1/18", "1/18"]
    assert server.call("exploit", mechanism="first_price")["exact"] is False
    with pytest.raises(ToolError, match="budget of 60,000 nodes"):
        server.call("solve", mechanism="first_price", seats=2, params={"max_bid": 20})


def test_a_caller_can_name_only_built_in_agents(server, tmp_path):
    source = tmp_path / "marks.py"
    source.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nf = print\n")
    arena.solve(KUHN).save(tmp_path / "kuhn.json")
    specs = f"{source}:f", f"always:a=/../../../../..{source}:f", f"policy:{tmp_path}/kuhn.json"
    for spec in (*specs, server.url):
        with pytest.raises(ToolError, match="unknown built-in agent"):
            server.call("exploit", mechanism=KUHN, agents=[spec])
    assert not (tmp_path / "ran").exists()


def test_a_model_is_sampled():
    # This model always checks or folds, so Bob wins 1 in every match by betting.
    with MockModel() as model:
        found = arena.exploit(KUHN, [model.spec(), "random"])
    assert (found.exact, found.samples) == (False, 50)
    assert found.best_response_values[1] == pytest.approx(1, abs=0.25)
    assert len(model.requests) < 2 * 9 * 50


def test_a_remote_agent_is_sampled(tmp_path):
    with Host(tmp_path / "host", "--agent", "truthful") as host:
        found = arena.exploit("first_price", [host.url], seats=2, samples=30)
    assert (found.exact, found.values[0], len(found.notes)) == (False, 0, 1)
    assert found.intervals[0][0] > 0


@pytest.mark.parametrize("protocol", ["mcp", "a2a"])
def test_a_saved_policy_signs_its_moves_on_a_server(server, tmp_path, protocol, caplog):
    game = (EXAMPLES / "games/used_car.efg").read_text(encoding="utf-8")
    arena.solve(KUHN, params={"game": game}).save(tmp_path / "car.json")
    match_id = server.open(KUHN, ["random", "open"], game=game)
    policy = f"policy:{tmp_path / 'car.json'}"
    match = arena.join(server.url, policy, match=match_id, protocol=protocol)
    assert (match.verify().status, match.defaults) == ("valid", 0)
    assert "has no move" not in caplog.text
