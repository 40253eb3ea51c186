import json
import re
import shutil
from collections import Counter
from statistics import fmean

import pytest

import arena
from tests.support.processes import run, run_json
from tests.support.reference import reference, reference_path

GAME = "pact/auction_25b1f61c_360_20260510_000000_000000.jsonl"
SPLIT = (
    "<input> 1 4 2 3 2 0 </input> <dialogue> YOU: hats ? <eos> THEM: <selection> </dialogue> "
    "<output> item0=0 item1=2 item2=0 item0=1 item1=0 item2=2 </output> "
    "<partner_input> 1 6 2 0 2 2 </partner_input>"
)


def audited(tmp_path, text):
    path = tmp_path / "log"
    path.write_bytes(text.encode())
    audit = arena.audit(path)
    return list(audit), [fault.removeprefix(f"{path}: ") for fault in audit.faults]


def logged_events():
    return [json.loads(line) for line in reference_path(GAME).read_bytes().splitlines()]


def first(events, kind):
    return next(event for event in events if event["type"] == kind)


def last(events, kind):
    return first(reversed(events), kind)


def test_pact_logs_give_the_reference_figures_and_the_benchmarks_own():
    expected, games = reference("pact/expected.json"), run_json("audit", reference_path("pact"))
    assert [game["file"] for game in games] == sorted(expected)
    for game in games:
        assert expected[game["file"]].items() <= game.items()
        last_line = reference_path(f"pact/{game['file']}").read_bytes().splitlines()[-1]
        final = json.loads(last_line)["data"]
        shares = [final["seat_surplus_share_map"][seat] for seat in ("B1", "S1")]
        assert game["efficiency"] == pytest.approx(final["market_efficiency"])
        assert list(game["surplus_share"].values()) == pytest.approx(shares)
        assert game["trade_rate"] == sum(game["trades_by_round"]) / 20 == game["trades"] / 20
        assert not any("more than one" in each for each in game["findings"])
        assert not any("total" in each or "price" in each for each in game["findings"])


def test_players_are_summed_and_the_logs_are_called_unsigned():
    audit, expected = arena.audit(reference_path("pact")), reference("pact/expected.json").values()
    assert len(list(audit)) == 40
    rows = audit.summary()["PACT"].values()
    irrational = sum(sum(game["irrational_quotes"].values()) for game in expected)
    assert [sum(row[key] for row in rows) for key in ("games", "irrational_quotes")] == [
        80,
        irrational,
    ]
    shown = run("audit", reference_path(GAME)).stdout
    assert "asked below its cost of 67 in 1 of 20 rounds" in shown
    assert "unsigned" in shown


def test_no_figure_of_the_table_is_split_over_two_lines():
    assert " -13.350 " in run("audit", reference_path("pact")).stdout


def test_each_file_is_counted_once_and_told_from_others_of_its_name(tmp_path):
    paths = [tmp_path / folder / "log.txt" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text(SPLIT)
    games = arena.audit([tmp_path, tmp_path / "b/../a/log.txt"])
    assert [(game["path"], game["signed"]) for game in games] == [(str(p), False) for p in paths]


def test_a_second_message_in_a_round_is_a_breach(tmp_path):
    events = logged_events()
    events.insert(1, first(events, "conversation"))
    (game,), _ = audited(tmp_path, "\n".join(map(json.dumps, events)))
    assert (game["rule_breaches"], "sent more than one message" in game["findings"][-1]) == (
        1,
        True,
    )


def test_what_python_writes_beyond_json_costs_no_game(tmp_path):
    events = logged_events()
    first(events, "final")["data"]["seat_csa_map"] = {"B1": float("nan"), "S1": float("inf")}
    first(events, "conversation")["message"] = "half of an emoji: \ud83d " * 5
    (game,), faults = audited(tmp_path, "\n".join(map(json.dumps, events)))
    assert (game["buyer_profit"], game["rule_breaches"], faults) == (268, 0, [])


@pytest.mark.parametrize(
    ("kind", "change", "finding"),
    [
        ("trade", {"cleared_price": 99}, "the price 99 is not midway"),
        ("trade", {"bid": 99}, "other quotes than were sent"),
        ("trade", {"type": "unknown"}, "made no trade"),
        ("bid_ask", {"price": 0}, "made no trade"),
        ("bid_ask", {"price": 101}, "the seller quoted 101"),
        ("bid_ask", {"type": "unknown"}, "a quote is missing"),
        ("conversation", {"message": "I'll " * 21}, "more than 40 words"),
        ("conversation", {"message": " ".join("a" * 41)}, "more than 40 words"),
        ("conversation", {"type": "communication_violation"}, "malformed message"),
        ("round_end", {"data": {"payoff_map": {"B1": 1, "S1": 0}}}, "should be [0, 0]"),
        ("final", {"data": {"final_payoff_map": {"B1": 0, "S1": 0}}}, "should be [268, 55]"),
    ],
)
def test_a_breach_of_pacts_rules_is_found(tmp_path, kind, change, finding):
    events = logged_events()
    first(events, kind).update(change)
    (game,), faults = audited(tmp_path, "\n".join(map(json.dumps, events)))
    assert (finding in " ".join(game["findings"]), faults) == (True, [])


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda events: events.pop(), "the game that begins on line 1 has no `final` event"),
        (
            lambda events: events[3].pop("price"),
            "line 4: it is not an event of PACT's: Object missing required field `price`",
        ),
        (
            lambda events: events[3].update(price="68"),
            "line 4: it is not an event of PACT's: Expected `int | float`, got `str`"
            " - at `$.price`",
        ),
        (lambda events: events[3].update(price=67.5), "line 4: expected a whole number"),
        (lambda events: events[3].update(price=float("nan")), "line 4: expected a whole number"),
        (lambda events: events[3].update(price=10**400), "line 4: expected a whole number"),
        (lambda events: events.insert(3, events[3]), "line 5: the seller quotes twice"),
        (lambda events: events.pop(5), "is out of order"),
        (lambda events: events.remove(last(events, "round_end")), "round 20 has no end"),
        (lambda events: events[0]["data"]["agents"]["B1"].update(valuation=500), "from 0 to 100"),
        (lambda events: events.insert(3, []), "line 4: it is not an event of PACT's"),
    ],
)
def test_a_spoiled_game_does_not_stop_the_next(tmp_path, spoil, fault):
    events = logged_events()
    spoil(events)
    text = "\ufeff" + "\r\n".join(map(json.dumps, events + logged_events())) + "\r\n\r\n"
    (game,), (told,) = audited(tmp_path, text)
    assert (game["buyer_profit"], fault in told) == (268, True)


@pytest.mark.parametrize(
    ("before", "after", "fault"),
    [
        (slice(0), slice(-1, None), "line 162: it belongs to no game"),
        (slice(0), slice(1, None), "line 162: it belongs to no game"),
        (slice(-1, None), slice(0), "line 1: it belongs to no game"),
    ],
)
def test_stray_lines_are_told_once_and_change_no_game(tmp_path, before, after, fault):
    events = logged_events()
    lines = map(json.dumps, events[before] + events + events[after])
    (game,), (told,) = audited(tmp_path, "\n".join(lines))
    assert (game["rounds"], game["rule_breaches"], told.startswith(fault)) == (20, 0, True)


def test_one_bad_file_does_not_stop_a_folder(tmp_path):
    (tmp_path / "a.jsonl").write_text("{}")
    (tmp_path / "b.txt").write_text("")
    shutil.copy(reference_path(GAME), tmp_path / "c.jsonl")
    ran = run("audit", tmp_path, tmp_path / "none", "--json", exits=2)
    assert json.loads(ran.stdout)["file"] == "c.jsonl"
    for cause in ("a.jsonl: it is not a log of", "b.txt: it is empty", "none: it cannot be read"):
        assert cause in ran.stderr


def test_dialogues_give_the_reference_figures():
    expected = reference("deal-or-no-deal/expected.json")
    audit, summary = arena.audit(reference_path("deal-or-no-deal")), expected["summary"]
    games = list(audit)
    for line, game in zip(expected["lines"], games, strict=True):
        assert line.items() <= game.items()
    assert not any(game["findings"] for game in games)
    assert Counter(game["outcome"] for game in games) == summary["outcomes"]
    assert fmean(game["score_them"] for game in games) == summary["mean_score_them"]
    assert sum(game["envy_free_exists"] for game in games) == summary["envy_free_exists"]
    rows = audit.summary()["Deal or No Deal"]
    text = reference_path("deal-or-no-deal/dialogues.txt").read_text()
    conversations = set(re.findall("<dialogue>.*</dialogue>", re.sub("YOU:|THEM:", "", text)))
    assert rows["dialogues"]["games"] == len(conversations) == 207
    # The reference counts a dialogue twice if its players have the same values but other takes.
    alike = [g for g in games if g["mirrors_line"] and g["values_you"] == g["values_them"]]
    counted_twice = [game for game in alike if game["take_you"] != game["take_them"]]
    assert len(conversations) + len(counted_twice) == summary["distinct_dialogues"]
    assert rows["lines"] == {
        "games": summary["lines"],
        "agreement": summary["agreement_rate"],
        "mean_score": summary["mean_score_you"],
        "pareto_optimal": summary["pareto_optimal"],
        "envy_free": summary["envy_free"],
        "both": summary["pareto_optimal_and_envy_free"],
    }


@pytest.mark.parametrize(
    ("ending", "outcome", "scores"),
    [
        ("item0=0 item1=2 item2=0 <eos> reward=6 agree", "agree", (6, 10)),
        ("item0=0 item1=2 item2=0 <eos> reward=6 disagree", "disagree", (0, 0)),
        ("no agreement <eos> reward=no agreement agree", "no_agreement", (0, 0)),
        ("no agreement <eos> reward=no agreement disagree", "disagree", (0, 0)),
        ("disconnect <eos> reward=disconnect agree", "disconnect", (0, 0)),
    ],
)
def test_the_raw_form_is_a_deal_only_with_a_take_that_was_agreed(tmp_path, ending, outcome, scores):
    line = f"1 4 2 3 2 0 YOU: hats ? <eos> THEM: <selection> {ending} 1 6 2 0 2 2"
    (game,), _ = audited(tmp_path, line)
    assert (game["outcome"], game["score_you"], game["score_them"]) == (outcome, *scores)


def test_lines_that_contradict_themselves_or_each_other_are_findings(tmp_path):
    hats = "<selection> item0=0 item1=2 item2=0 <eos>"
    lines = [
        f"1 4 2 3 2 0 YOU: hats ? <eos> THEM: {hats} reward=7 agree 1 6 2 0 2 2",
        f"1 6 2 0 2 2 THEM: hats ? <eos> YOU: {hats} reward=0 agree 1 4 2 3 2 0",
    ]
    games, _ = audited(tmp_path, "\n".join(lines))
    assert [game["findings"] for game in games] == [
        ["the reward is 7, and should be 6"],
        ["line 1 is the same dialogue, with other takes"],
    ]


def test_a_bad_dialogue_costs_only_its_line(tmp_path):
    lines = [
        SPLIT,
        SPLIT[:80],
        SPLIT.replace("1 6", "2 3"),
        "",
        SPLIT.replace("item2=2", "item2=3"),
    ]
    games, faults = audited(tmp_path, "\n".join(lines))
    assert [(game["line"], game["score_them"]) for game in games] == [(1, 10), (5, 0)]
    assert "do not make up the pool" in games[1]["findings"][0]
    assert [fault[:21] for fault in faults] == ["line 2: expected six ", "line 3: the players c"]


def test_a_title_is_passed_over_and_dialogues_on_one_line_are_never_read_as_one(tmp_path):
    games, faults = audited(tmp_path, f"My dialogues\n{SPLIT}\n{SPLIT}\r{SPLIT}")
    assert [game["line"] for game in games] == [2]
    assert [fault[:24] for fault in faults] == [
        "line 1: expected six num",
        "line 3: it holds several",
    ]


def test_a_list_of_scenarios_is_told_from_dialogues(tmp_path):
    games, (told,) = audited(tmp_path, "1 4 2 3 2 0\n1 6 2 0 2 2\n" * 3)
    assert (games, "it lists scenarios" in told) == ([], True)
    games, (told,) = audited(tmp_path, f"{SPLIT}\n1 6 2 0 2 2\n{SPLIT}")
    assert (len(games), told.startswith("line 2: expected six numbers")) == (2, True)
