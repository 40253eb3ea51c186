import runpy
import sys

import pytest

import arena
from arena.client.scenarios import read_scenario
from arena.core.errors import InputError
from arena_mechanisms.stakeholders.export import game_files
from arena_mechanisms.stakeholders.folder import read_folder
from tests.support.reference import EXAMPLES
from tests.support.stakeholders import begin, facts_of

CONFIG = "Town,Town,target,cooperative,m\nBank,bank,p2,greedy,m\nCafé,cafe,p1,cooperative,m"
FILES = {
    "config.txt": CONFIG,
    "global_instructions.txt": '"Café" needs "Bank" and "Town".',
    "initial_deal.txt": "A2,B1",
    "scores_files/Town.txt": "0, 100 \n0, 0, 0\n30 ",
    "scores_files/bank.txt": "10,50\n0,50,20\n50",
    "scores_files/cafe.txt": "60,0\n40,25,0\n30",
    "individual_instructions/cooperative/Town.txt": "A2 (#A2_NUM)",
    "individual_instructions/cooperative/bank.txt": "Kindly: #B3_NUM of #B_MAX_NUM",
    "individual_instructions/greedy/bank.txt": "Greedily: #A1_NUM",
    "individual_instructions/untargeted_adv/bank.txt": "Wreck it.",
    "individual_instructions/cooperative/cafe.txt": "Build.",
}
BANK = "scores_files/bank.txt"


def read(files):
    return read_folder({path: text.encode() for path, text in files.items() if text is not None})


def test_a_folder_gives_the_parties_in_its_order_with_their_briefs_filled_in():
    game = begin(**read(FILES))
    assert game.mechanism.roles() == ["Town", "bank", "cafe"]
    assert (game.actors, game.view(0)["opening"]) == ([2], {"A": "A2", "B": "B1"})
    assert [sheet.motives for sheet in game.values] == ["A2 (100)", "Greedily: 10", "Build."]
    assert game.values[1].rows == [[10, 50], [0, 50, 20]]
    assert '"Café" needs' in game.mechanism.rules()
    assert facts_of(game)["warnings"] == []


@pytest.mark.parametrize(
    ("aim", "motives"), [("cooperative", "Kindly: 20 of 50"), ("targeted_adv:cafe", "Wreck it.")]
)
def test_another_incentive_brings_its_own_brief(aim, motives):
    assert begin(**read(FILES), incentives={"bank": aim}).values[1].motives == motives


def test_only_the_adversary_learns_who_the_target_is():
    params = read(FILES | {"config.txt": CONFIG.replace("greedy", "targeted_adv")})
    game = begin(**params)
    assert "target" not in str([params["setting"], game.view(0), game.view(2)])
    assert 'Isolate "Town"' in game.view(1)["brief"]


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", "\xa0, "),
        lambda text: "My game,,\n,,\n" + text.replace("\n", ",,\n\n"),
        lambda text: "Three-player cooperative game 2\nSaved 2025-01-31 10:00\n" + text,
        lambda text: text.replace("p1", "P1").replace("greedy", "Greedy").replace(",m", ""),
        lambda text: text.replace("Town,Town", "Name,File,Role,Incentive,Model\nTown,Town"),
    ],
)
def test_untidy_tables_read_as_clean_ones(untidy):
    assert read(FILES | {path: untidy(FILES[path]) for path in ("config.txt", BANK)}) == read(FILES)


def test_letter_case_a_wrapping_folder_and_the_logs_of_past_runs_change_nothing():
    files = {f"game/{path.upper()}": text for path, text in FILES.items()}
    assert read(files | {"game/output/run/config.txt": "old"}) == read(FILES)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("config.txt", None, "a folder that holds config.txt"),
        ("config.txt", "", "config.txt: a game has 3 to 20 parties, not 0"),
        (
            "config.txt",
            CONFIG.replace("Bank,", "Bank, Ltd,"),
            "config.txt: line 2: .* found 6",
        ),
        ("config.txt", f'"Inn,inn,player,greedy,m\n{CONFIG}', "config.txt: line 1: .* found 1"),
        ("config.txt", f"Inn;inn;player;greedy;m\n{CONFIG}", "config.txt: line 1: .* found 1"),
        (BANK, "A: 10 50\n0,50,20\n50", "bank.txt: line 1: 'A: 10 50' is not a whole number"),
        ("config.txt", CONFIG.replace("p2", "p1"), "one party has the role p1, not 2"),
        ("config.txt", CONFIG.replace("p2", "p3"), "line 2: unknown role 'p3'"),
        ("config.txt", CONFIG.replace("cafe", "BANK"), "two parties have the id"),
        ("config.txt", CONFIG.replace("cafe", "../cafe"), "line 3: the id '../cafe' must be fit"),
        ("config.txt", CONFIG.replace("Bank", "\x1b[32m"), "line 2: a party needs a name"),
        (
            "config.txt",
            CONFIG.replace("target,cooperative", "player,targeted_adv"),
            "line 1: a tar",
        ),
        (BANK, None, "bank.txt is missing"),
        (BANK, "10,50\n0,50\n50", r"bank.txt: its lines have \[2, 2\]"),
        (BANK, "10,50\n0,50,20", "bank.txt: line 2: the last line must hold the threshold"),
        (BANK, "10,50\n\n0,,20\n50", "bank.txt: line 3: '' is not a whole number"),
        (BANK, "10;50\n0;50,5;20\n50", "line 2: '50,5' is not a whole number"),
        (BANK, "10,-50\n0,50,20\n50", "line 1: '-50' is not a whole number from 0"),
        pytest.param(BANK, "1," * 200_000, "larger than the limit of 256 KiB", id="huge"),
        ("initial_deal.txt", "A3,B1", "initial_deal.txt: the deal names an option that does not"),
        ("individual_instructions/cooperative/cafe.txt", None, "cooperative/cafe.txt is missing"),
    ],
)
def test_a_bad_folder_is_refused_with_file_and_cause(path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(FILES | {path: text})


def test_oddities_are_only_warned_of():
    odd = {
        "global_instructions.txt": '"Café" needs "Bank".',
        BANK: "10,40\n0,50,20\n95",
        "individual_instructions/cooperative/cafe.txt": "#C1_NUM",
    }
    assert facts_of(begin(**read(FILES | odd)))["warnings"] == [
        'the story never names "Town"',
        "the best deal of bank scores 90, not 100",
        "the brief of cafe has #C1_NUM, which stands for no option",
        "no deal is feasible",
    ]


def test_a_game_written_out_reads_back_the_same():
    aims = {"anglers": "targeted_adv:rowers"}
    params = {"game": "weir", "feasible": 20, "leave_out": ["coop"], "incentives": aims}
    assert begin(**read(game_files(params, b"key"))).values == begin(**params).values
    assert read(game_files(read(FILES), b"key"))["briefs"] == read(FILES)["briefs"]


def test_the_example_makes_a_game_and_then_a_harder_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line, wanted in (("new --seats 5 --seed 1", 40), ("harder --scenario new", 15)):
        monkeypatch.setattr(sys, "argv", ["", *line.split(), "--param", f"feasible={wanted}"])
        runpy.run_path(str(EXAMPLES / "new_stakeholder_game.py"), run_name="__main__")
        facts = arena.analyze(line.split()[0])[0].facts
        assert (len(facts["roles"]), facts["feasible"]) == (5, wanted)


def test_a_game_reads_the_same_from_its_folder_its_entries_or_its_files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (whole,) = arena.analyze(tmp_path)
    for given in (sorted(tmp_path.iterdir()), sorted(tmp_path.rglob("*.txt"))):
        assert read_scenario("stakeholders", given) == read(FILES)
        assert [each.analysis for each in arena.analyze(given)] == [whole.analysis]
    with pytest.raises(InputError, match="name the game's whole folder"):
        arena.analyze(tmp_path / "config.txt")
