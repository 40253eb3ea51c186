"""What a plan crosses, and how its mistakes are told."""

from collections import Counter
from itertools import islice, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError
from arena.experiments.plans.expansion import study_of
from arena.experiments.plans.lineups import lineups
from tests.support.reference import EXAMPLES

PACT = {"mechanism": "pact", "agents": ["boulware", "conceder"]}


def plan_of(**keys):
    return study_of({**PACT, **keys}).plan


def tables(**keys):
    return [cell.agents for cell in plan_of(**keys).cells]


def test_agents_meet_in_every_seat_order():
    assert tables() == [("boulware", "conceder"), ("conceder", "boulware")]
    assert plan_of(repeats=50).matches == 100


@given(st.lists(st.integers(0, 3), min_size=2, max_size=6), st.integers(2, 6))
def test_every_order_is_each_permutation_once(agents, seats):
    seats = min(seats, len(agents))
    assert sorted(lineups(agents, seats, ["every_order"])) == sorted({*permutations(agents, seats)})


@given(st.integers(1, 6), st.integers(2, 24), st.sampled_from(["rotate", "every_order"]))
def test_each_agent_sits_in_each_seat_equally_often(agents, seats, seating):
    found = lineups(range(agents), seats, [seating])
    sittings = Counter((seat, agent) for lineup in found for seat, agent in enumerate(lineup))
    assert len(sittings) == agents * seats
    assert len(set(sittings.values())) == 1


def test_other_seatings():
    assert tables(seating="fixed") == [("boulware", "conceder")]
    assert tables(seating=["fixed", "self_play"])[1:] == [("boulware",) * 2, ("conceder",) * 2]
    assert tables(agents="baseline") == [("conceder", "conceder")]
    one_against_two = tables(mechanism="first_price", agents=["shader", "truthful", "truthful"])
    assert [table.index("shader") for table in one_against_two] == [0, 1, 2]


def test_a_plan_crosses_everything_that_it_lists():
    plan = plan_of(
        mechanism=["pact", "alternating_offers"],
        vary={"rounds": [2, 3, 4]},
        personas=["anxious", {"name": "rude", "text": "Be rude."}],
        wearer="conceder",
        conditions={"plain": {}, "guarded": {"guard": True}},
        mechanisms={"pact": {"vary": {"chat": ["off", "sequential"]}}},
        repeats=5,
    )
    assert Counter(cell.mechanism for cell in plan.cells) == {
        "pact": 2 * 3 * 2 * 2 * 2,
        "alternating_offers": 2 * 3 * 2 * 2,
    }
    assert {cell.personas for cell in plan.cells if cell.agents[0] == "conceder"} == {
        ("anxious", None),
        ("rude", None),
    }


def test_a_conditions_parameter_overrides_the_plans():
    conditions = {"short": {"params": {"rounds": 2}}, "usual": {}}
    cells = plan_of(seating="fixed", vary={"rounds": [5, 6]}, conditions=conditions).cells
    assert [(c.condition, c.params["rounds"]) for c in cells] == [
        ("short", 2),
        ("usual", 5),
        ("usual", 6),
    ]


def test_cells_are_interleaved_and_share_seeds():
    plan = plan_of(repeats=10_000_000, vary={"rounds": [2, 3]})
    first, second = [list(islice(plan.trials(), n, n + 4)) for n in (0, 4)]
    assert [trial.cell for trial in first] == [trial.cell for trial in second] == plan.cells
    assert len({t.seed for t in first}) == 1 < len({t.seed for t in first + second})
    assert plan_of(seed=1).seed_of(0) != plan_of(seed=2).seed_of(0)


def test_files_are_found_from_the_plans_folder_and_a_scenario_may_be_a_parameter(tmp_path):
    (tmp_path / "deal.toml").write_bytes((EXAMPLES / "laptops.toml").read_bytes())
    (tmp_path / "mine.py").write_text("def agent(turn):\n    return turn.example_action\n")
    (tmp_path / "study.toml").write_text(
        '\ufeffmechanism = "alternating_offers"\r\nagents = ["mine.py:agent"]\r\n'
        '[params]\r\nscenario = ["deal.toml"]\r\n',
        encoding="utf-8",
    )
    plan = study_of(tmp_path / "study.toml").plan
    assert (plan.title, plan.cells[0].agents) == ("study", ("agent", "agent"))
    assert "values" in plan.cells[0].params
    assert str(tmp_path) not in plan.model_dump_json()


def test_no_address_or_token_is_kept():
    model = "llm:local:m?base_url=http://127.0.0.1:9/v1&temperature=0&budget=5"
    kept = plan_of(agents=[model, "http://127.0.0.1:9#token=hunter2&name=far"]).model_dump_json()
    assert "llm:local:m?temperature=0" in kept
    assert not any(secret in kept for secret in ("127.0.0.1", "hunter2", "budget"))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"repeat": 3}, "did you mean 'repeats'"),
        ({"Repeats": 3}, "did you mean 'repeats'"),
        ({"mechanism": "pakt"}, "did you mean 'pact'"),
        ({"agents": ["boulwear"]}, "did you mean 'boulware'"),
        ({"params": {"round": 3}}, "did you mean 'rounds'"),
        ({"vary": {"rounds": [3, 0]}}, "rounds: Input should be greater"),
        ({"vary": {"rounds": 3}}, "vary.rounds: Input should be a valid list"),
        ({"vary": {"rounds": [3]}, "params": {"rounds": 3}}, "both params and vary"),
        ({"seating": "rotated"}, "did you mean 'rotate'"),
        ({"personas": ["anxius"], "wearer": "conceder"}, "did you mean 'anxious'"),
        ({"personas": ["anxious"], "wearer": "concede"}, "did you mean 'conceder'"),
        (
            {"personas": [{"name": "p", "exponent": e} for e in (1, 5)], "wearer": "conceder"},
            "two different personas are called 'p'",
        ),
        ({"personas": ["anxious"]}, "say who wears"),
        ({"conditions": {"a": {"gaurd": True}}}, "[conditions.a]: unknown key 'gaurd' (did"),
        ({"conditions": {"a": {"rounds": 3}}}, "parameters go in [params]"),
        ({"conditions": {"a": {"seed": 3}}}, "belongs at the top"),
        ({"params": {"repeats": 3}}, "repeats is not a parameter: it belongs above"),
        ({"vary": {"preset": ["free"]}}, "or in each of several [conditions.NAME]"),
        ({"conditions": {"": {}}}, "not a printable name"),
        ({"extractor": "boulwear"}, "extractor: unknown agent 'boulwear'"),
        ({"preset": "verifed"}, "'verified'"),
        ({"expect": {"agent": "conceder", "min_deals_rate": 1}}, "did you mean 'min_deal_rate'"),
        ({"expect": {"agent": "conceeder", "min_deal_rate": 1}}, "did you mean 'conceder'"),
        ({"expect": {"agent": "conceder"}}, "could never fail"),
        ({"expect": {"agent": "conceder", "min_deal_rate": 90}}, "from 0 to 1"),
        ({"agents": ["truthful", "divider"]}, "cannot play pact"),
        ({"agents": [{"name": "a", "spec": s} for s in ("boulware", "conceder")]}, "called 'a'"),
        ({"repeats": 0}, "repeats: Input should be greater"),
        ({"seats": 3}, "takes 2 seats"),
        ({"mechanisms": {"vcg": {}}}, "not among those"),
        ({"vary": {"rounds": [*range(1, 300)], "history": [*range(1, 200)]}}, "limit of 50,000"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(InputError) as raised:
        plan_of(**keys)
    assert cause in str(raised.value)


def test_too_many_orders_are_refused_at_once():
    with pytest.raises(InputError, match='seating = "rotate"'):
        lineups(range(24), 24, ["every_order"])
