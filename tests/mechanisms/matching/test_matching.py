from itertools import combinations, permutations, product
from math import prod
from random import Random

import pytest

import arena
from arena.core.catalog import find_mechanism
from arena.core.errors import InputError
from arena.core.mechanism import configure
from tests.support.one_shot import cleared, dominates, listed

DA, BOSTON, TTC, SD = "deferred_acceptance", "boston", "top_trading_cycles", "serial_dictatorship"


def made(name, seats=None, **params):
    return configure(find_mechanism(name), params, seats)


def some_of(options, chance):
    if chance.random() < 0.1:
        return None
    return chance.sample(options, max(chance.randint(0, len(options)) for _ in range(3)))


def score(ranking, held):
    ranking = ranking or []
    return 0 if held is None else len(ranking) - ranking.index(held) if held in ranking else -1


def every_assignment(seats, options, capacities):
    return [
        list(held)
        for held in product([None, *options], repeat=seats)
        if all(held.count(each) <= most for each, most in zip(options, capacities, strict=True))
    ]


def is_stable(held, options, priorities, capacities):
    """`priorities` and `capacities` are by option. An option takes only those whom it lists."""
    for seat, own in enumerate(held):
        if own is not None and min(score(options[seat], own), score(priorities[own], seat)) < 0:
            return False
        for option in priorities:
            rivals = [score(priorities[option], s) for s, each in enumerate(held) if each == option]
            rivals += [0] * (capacities[option] - len(rivals))
            wants = score(options[seat], option) > score(options[seat], own)
            if wants and any(score(priorities[option], seat) > rival for rival in rivals):
                return False
    return True


def assert_efficient(mechanism, reports):
    def utilities(allocation):
        return [mechanism.worth(seat, reports[seat] or [], a) for seat, a in enumerate(allocation)]

    allocation, feasible = mechanism.rule(reports)[0], list(mechanism.allocations())
    assert allocation in feasible
    assert not any(dominates(utilities(other), utilities(allocation)) for other in feasible)


def test_spaces_hold_each_list_once_and_begin_harmlessly():
    subsets = [list(each) for size in range(5) for each in permutations(range(2, 6), size)]
    assert sorted(listed(made(DA, 6, proposers=2).reports(0))) == sorted(subsets)
    assert sorted(listed(made(TTC, 4).reports(2))) == list(map(list, permutations(range(4))))
    assert made(TTC, 4).example_action(2, {})["ranking"][0] == 2
    assert made(DA, 2000).example_action(0, {}) == {"ranking": []}
    for mechanism in map(made, (DA, BOSTON, TTC, SD)):
        assert prod(mechanism.types(seat).size for seat in range(mechanism.seats)) <= 100_000


@pytest.mark.parametrize("capacities", [None, [2, 1, 1], [3, 0, 2]])
def test_deferred_acceptance_is_the_stable_matching_that_proposers_like_best(capacities):
    mechanism = made(DA, 7, proposers=4, capacities=capacities)
    room = dict(zip(range(4, 7), capacities or [1, 1, 1], strict=True))
    feasible, allocations = every_assignment(4, room, room.values()), list(mechanism.allocations())
    assert [allocation[:4] for allocation in allocations] == feasible
    for chance in map(Random, range(40)):
        reports = [some_of(range(4, 7) if seat < 4 else range(4), chance) for seat in range(7)]
        lists = {receiver: reports[receiver] for receiver in room}
        stable = [held for held in feasible if is_stable(held, reports, lists, room)]
        best = max(stable, key=lambda held: sum(map(score, reports, held)))
        allocation = mechanism.rule(reports)[0]
        assert allocation[:4] == best
        for receiver in room:
            taken = [seat for seat in range(4) if best[seat] == receiver]
            assert allocation[receiver] == (taken if capacities else next(iter(taken), None))
        audit = mechanism.audits()["stability"]
        assert [each[:4] for each in allocations if not audit(reports, each)] == stable
        assert_efficient(mechanism, reports)


def test_a_receiver_with_several_places_adds_up_their_worth():
    assert made(DA, proposers=4, capacities=[3]).worth(4, [2, 0, 1], [0, 2, 3]) == 2 + 3 - 1


def test_boston_agrees_with_a_naive_run_and_its_audit_with_the_definition():
    for chance in map(Random, range(40)):
        capacities = [chance.randint(0, 2) for _ in range(3)]
        given = [some_of(range(5), chance) or [] for _ in range(3)]
        full = {at: [*each, *sorted({*range(5)} - {*each})] for at, each in enumerate(given)}
        reports, held = [some_of(range(3), chance) for _ in range(5)], [None] * 5
        for choice, school in product(range(3), repeat=2):
            for seat in full[school]:
                applies = held[seat] is None and (reports[seat] or [])[choice:][:1] == [school]
                if applies and held.count(school) < capacities[school]:
                    held[seat] = school
        mechanism = made(BOSTON, 5, capacities=capacities, priorities=given)
        assert mechanism.rule(reports) == (held, None)
        audit = mechanism.audits()["stability"]
        for other in every_assignment(5, range(3), capacities):
            assert (not audit(reports, other)) == is_stable(other, reports, full, capacities)
        assert_efficient(mechanism, reports)


def test_serial_dictatorship_is_best_for_each_seat_in_its_turn():
    feasible = every_assignment(4, range(4), [1] * 4)
    for chance in map(Random, range(30)):
        order = chance.sample(range(4), 4)
        reports = [some_of(range(4), chance) for _ in order]
        best = max(feasible, key=lambda held: [score(reports[seat], held[seat]) for seat in order])
        mechanism = made(SD, items=4, order=order)
        assert mechanism.rule(reports) == (best, None)
        audit = mechanism.audits()["stability"]
        assert [held for held in feasible if not audit(reports, held)] == [best]
        assert_efficient(mechanism, reports)


def test_top_trading_cycles_is_the_one_allocation_that_no_group_blocks():
    trades = [
        (group, houses)
        for size in range(1, 6)
        for group in combinations(range(5), size)
        for houses in permutations(group)
    ]
    mechanism = made(TTC, 5)
    for chance in map(Random, range(20)):
        reports = [chance.sample(range(5), 5) for _ in range(5)]
        core = [
            list(held)
            for held in permutations(range(5))
            if not any(
                dominates(
                    [score(reports[seat], new) for seat, new in zip(group, houses, strict=True)],
                    [score(reports[seat], held[seat]) for seat in group],
                )
                for group, houses in trades
            )
        ]
        assert [mechanism.rule(reports)[0]] == core
        audit = mechanism.audits()["stability"]
        assert [held for held in mechanism.allocations() if not audit(reports, held)] == core
        assert_efficient(mechanism, reports)


def test_an_owner_who_stays_out_keeps_its_house_and_a_lie_can_lose_it():
    assert made(TTC).rule([[1, 2, 0], None, [1, 0, 2]]) == ([2, 1, 0], None)
    match = arena.play(TTC, [lambda turn: {"ranking": [1, 0]}], params={"values": [[0, 1], [0, 1]]})
    assert match.verify().check("individual_rationality", 0).witness["loss"] == 1


SCHOOLS = """Admissions 2027
Name;Side;Capacity;Choice 1;Choice 2;Choice 3;Notes
North;School;1;ann;*
Ann;student;;north;south
Bo;student;;North;South;;late form

Cy;Student;;SOUTH;East
South;school;1;Bo;Cy
East;school;2;*
"""


def test_one_file_of_schools_runs_under_both_rules():
    assert cleared(BOSTON, SCHOOLS) == {"Ann": "North", "Bo": "", "Cy": "South"}
    students = {"Ann": "North", "Bo": "South", "Cy": "East"}
    assert cleared(DA, SCHOOLS) == students | {"North": "Ann", "South": "Bo", "East": "Cy"}


def test_with_other_labels_the_first_rows_side_proposes():
    rows = ["A,mentor,X > Y", "B,mentor,Y; X", 'X,mentee,"B, A"', "Y,mentee,A > B"]
    assert cleared(DA, "\n".join(["name,side,choices", *rows]))["A"] == "X"
    assert cleared(DA, "\n".join(["name,side,choices", *reversed(rows)]))["A"] == "Y"


def test_owners_list_only_the_houses_that_they_would_move_to():
    text = "name,owns,2nd choice,1st choice\nAnn,Attic,Box,cellar\nBo,Box,,attic\nCy,Cellar,,"
    assert cleared(TTC, text) == {"Ann": "Box", "Bo": "Attic", "Cy": "Cellar"}
    assert cleared(TTC, "name,choices\nAnn,bo\nBo,ann") == {"Ann": "Bo", "Bo": "Ann"}


def test_items_are_picked_in_row_order_unless_a_column_gives_another():
    text = "name,{},first choice,second choice\nAnn,7,Bedroom A,Bedroom B\nBo,2,bedroom a,"
    assert cleared(SD, text.format("notes")) == {"Ann": "Bedroom A", "Bo": ""}
    assert cleared(SD, text.format("order")) == {"Ann": "Bedroom B", "Bo": "Bedroom A"}
    assert cleared(SD, "name,side,choices\nLamp,item,\nAnn,person,lamp") == {"Ann": "Lamp"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (DA, SCHOOLS.replace("SOUTH", "Suoth"), "line 7, column 4 .*did you mean 'South'"),
        (DA, SCHOOLS.replace("SOUTH", "east"), "line 7, column 5 .*twice"),
        (DA, SCHOOLS.replace("SOUTH", ""), "line 7, column 4 .*empty"),
        (DA, SCHOOLS.replace("Choice 2", "Choise 2"), "line 3, column 5 .*not understood"),
        (DA, SCHOOLS.replace("Choice 2", "Choice 1"), "column 5 .*none twice"),
        (DA, SCHOOLS.replace("2;*", "2;"), "line 9, column 4 .*accepts nobody"),
        (DA, SCHOOLS.replace("2;*", "2;*;Bo"), "line 9, column 5 .*nothing may follow"),
        (BOSTON, SCHOOLS.replace("2;*", ";*"), "line 9, column 3 .*whole number"),
        (BOSTON, SCHOOLS.replace("Student;", "Student;2"), "line 7, column 3 .*no capacity"),
        (BOSTON, SCHOOLS.replace("Student", "studnet"), "line 7, column 2 .*two sides"),
        (TTC, "name,owns,choices\nA,x,\nB,X,", "line 3, column 2 .*line 2 too"),
        (SD, "name,choices\nA,Blue room\nB,Bleu room", "line 3, column 2 .*'Blue room'"),
        (SD, "name,order,choices\nA,1,x\nB,1,y", "line 3, column 2 .*same turn"),
    ],
)
def test_a_fault_in_a_file_is_named_by_line_and_column(name, text, cause):
    with pytest.raises(InputError, match=cause):
        cleared(name, text)


def test_lists_that_spell_out_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("arena_mechanisms.matching.choices.MAX_ENTRIES", 13)
    with pytest.raises(InputError, match=r"line 9.*13 names in all"):
        cleared(DA, SCHOOLS)


@pytest.mark.parametrize(
    ("name", "reports", "fitted"),
    [
        (DA, [[3], [], [4, 3], [0, 2], None], {"proposers": 3}),
        (BOSTON, [[0, 3], "junk", [True]], {"capacities": [1, 1, 1, 1]}),
        (SD, [[4], None, [10**15]], {"items": 1000}),
    ],
)
def test_parameters_follow_from_unchecked_reports(name, reports, fitted):
    assert find_mechanism(name).fit({}, reports) == fitted


@pytest.mark.parametrize(
    ("name", "seats", "params", "cause"),
    [
        (DA, 4, {"proposers": 4}, "one side empty"),
        (DA, 4, {"proposers": 2, "capacities": [1]}, "for 3 seats"),
        (DA, 2, {"values": [[0], [0]]}, "seat 0.*from 1 to 1"),
        (DA, 20_000, {}, "too many lists to deal"),
        (BOSTON, 3, {"priorities": [[0, 3]]}, "school 0.*0 to 2"),
        (BOSTON, 3, {"priorities": [[0]], "capacities": [1, 1]}, "each of the 2 schools"),
        (TTC, 2, {"values": [[0], [1, 0]]}, "all 2"),
        (TTC, 1001, {}, "1 to 1000 seats"),
        (SD, 2, {"order": [1, 1]}, "each seat"),
    ],
)
def test_bad_parameters_are_named(name, seats, params, cause):
    with pytest.raises(InputError, match=cause):
        arena.play(name, params=params, seats=seats)
