"""Known answers, computed elsewhere by exhaustive search."""

import arena
from arena.core.catalog import find_mechanism
from tests.support.agents import sends
from tests.support.reference import reference


def cases():
    found = reference("incentives.json")["cases"]
    assert (len(found), len({case["mechanism"] for case in found})) == (50, 13)
    return found


def test_every_case_clears_as_computed():
    for case in cases():
        cleared, expected = arena.clear(case["mechanism"], case), case["expected"]
        found = cleared.to_json()
        for key in ("allocation", "payments", "revenue", "utilities", "ex_post_ir", "max_regret"):
            assert found[key] == expected[key], (case["id"], key)
        assert f"all {sum(expected['deviations_searched']):,} possible " in cleared.checks[0].detail


def test_every_case_is_played_and_judged_as_computed():
    for case in cases():
        name, expected = case["mechanism"], case["expected"]
        agents = [sends({find_mechanism(name).report_key: report}) for report in case["reports"]]
        match = arena.play(name, agents, params={**case["params"], "values": case["true_types"]})
        report = match.verify()
        assert (report.status, match.defaults) == ("valid", 0)
        for key in ("allocation", "payments", "utilities"):
            assert match.outcome[key] == expected[key], case["id"]
        for seat, regret in enumerate(expected["max_regret"]):
            found = report.check("regret", seat)
            assert (found.witness["gain"], found.verdict) == (
                regret,
                "violated" if regret else "holds",
            )
            witness = report.check("individual_rationality", seat).witness or {"loss": 0}
            assert (witness["loss"] == 0) == expected["ex_post_ir"][seat]


def test_every_exhaustive_row_is_certified_as_computed_and_each_witness_replays():
    rows = reference("incentives.json")["exhaustive"]["rows"]
    assert len(rows) == 13
    for row in rows:
        found = arena.check(row["mechanism"], params=row["params"], seats=row["agents"])
        for key in ("profiles", "manipulable_profiles", "max_regret"):
            assert getattr(found, key) == row[key], (row["mechanism"], key)
        (truthful,) = [check for check in found.checks if check.name == "incentive_compatibility"]
        assert truthful.verdict == ("holds" if row["dsic_on_grid"] else "violated")
        assert (truthful.name in found.claims) == row["dsic_on_grid"]
        assert {found.check(claim).verdict for claim in found.claims} == {"holds"}
        if witness := truthful.witness:
            replayed = arena.clear(row["mechanism"], witness).to_json()
            assert replayed["max_regret"][witness["seat"]] == witness["gain"] != 0
