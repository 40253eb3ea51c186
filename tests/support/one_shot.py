"""Ways to run a one-shot mechanism that the tests of matching and division share."""

from itertools import product

import arena
from arena.core.catalog import find_mechanism
from arena.core.direct import as_space
from arena.core.mechanism import configure
from arena.core.tables import Table
from tests.support.agents import sends
from tests.support.reference import reference


def listed(reports):
    space = as_space(reports)
    return [space.at(index) for index in range(space.size)]


def assert_reference_cases(name, count):
    cases = [case for case in reference("incentives.json")["cases"] if case["mechanism"] == name]
    assert len(cases) == count
    key = find_mechanism(name).report_key
    for case in cases:
        params, expected = case["params"] | {"values": case["true_types"]}, case["expected"]
        match = arena.play(name, [sends({key: each}) for each in case["reports"]], params=params)
        verdicts = match.verify()
        assert (verdicts.status, match.defaults) == ("valid", 0)
        shared = ("allocation", "payments", "utilities")
        assert [match.outcome[k] for k in shared] == [expected[k] for k in shared], case["id"]
        regrets = [verdicts.check("regret", seat) for seat in range(len(case["reports"]))]
        assert [regret.witness["gain"] for regret in regrets] == expected["max_regret"]
        for seat, searched in enumerate(expected["deviations_searched"]):
            assert "partial" not in regrets[seat].detail
            assert configure(find_mechanism(name), params).space(seat).size == searched
            rational = verdicts.check("individual_rationality", seat).verdict == "holds"
            assert rational == expected["ex_post_ir"][seat]


def assert_reference_grid(name):
    rows = reference("incentives.json")["exhaustive"]["rows"]
    (row,) = (row for row in rows if row["mechanism"] == name)
    mechanism, seats = configure(find_mechanism(name), row["params"], row["agents"]), row["agents"]
    grids = [list(map(tuple, listed(mechanism.types(seat)))) for seat in range(seats)]
    results = {profile: mechanism.rule(profile)[0] for profile in product(*grids)}

    def regret(profile, seat):
        lies = ((*profile[:seat], lie, *profile[seat + 1 :]) for lie in grids[seat])
        worths = {lie: mechanism.worth(seat, profile[seat], results[lie][seat]) for lie in lies}
        return max(worths.values()) - worths[profile]

    regrets = [[regret(profile, seat) for seat in range(seats)] for profile in results]
    assert len(regrets) == row["profiles"]
    assert sum(map(any, regrets)) == row["manipulable_profiles"]
    assert list(map(max, zip(*regrets, strict=True))) == row["max_regret"]
    assert ("incentive_compatibility" in mechanism.claims) == row["dsic_on_grid"]


def cleared(name, text):
    """What each name in a CSV gets, as it is spelled for a person."""
    kind = find_mechanism(name)
    case = kind.from_table(Table(text, [kind.report_key, *kind.report_headings]))
    mechanism = configure(
        kind, kind.fit(case.params, case.reports) | case.params, len(case.reports)
    )
    reports = [
        None if report is None else mechanism.read_report(seat, report)
        for seat, report in enumerate(case.reports)
    ]
    return {
        case.names[seat]: mechanism.spell_allocation(seat, allocation, case.labels)
        for seat, allocation in enumerate(mechanism.rule(reports)[0])
    }


def dominates(better, worse):
    return better != worse and all(b >= w for b, w in zip(better, worse, strict=True))
