"""What a verifier's report says of each agent, and the ratings that follow from many."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from arena.core.data import JsonObject
from arena.experiments.ratings.methods import METHODS, Options, suited_to
from arena.experiments.ratings.results import Result
from arena.experiments.runs.gate import gains, is_own_breach
from arena.server.standings.identity import Identity
from arena.store.standings import Tally
from arena.verifier.report import Check, Report, SeatReport, Verdict

MOST_RANKED = 60


def figures_in(report: Report) -> JsonObject | None:
    """None unless the transcript is valid and gives every seat's utility."""
    if not report or report.outcome is None or None in report.outcome["utilities"]:
        return None
    identities = [Identity.of(vars(seat)) for seat in report.seats]
    gained = gains(report.outcome)
    best = max(gained)
    leaders = {who for who, gain in zip(identities, gained, strict=True) if gain == best}
    parts = {
        who: [Tally(**{"lost" if who not in leaders else "drawn" if leaders - {who} else "won": 1})]
        for who in identities
    }
    checks: defaultdict[int | None, list[Check]] = defaultdict(list)
    for check in report.checks:
        checks[check.seat].append(check)
    for who, seat in zip(identities, report.seats, strict=True):
        parts[who].append(Tally(moves=seat.moves, defaults=seat.defaults))
        parts[who] += (_conduct(check, seat) for check in checks[seat.seat])
    return {
        "result": {"agents": [who.id for who in identities], "gains": list(map(float, gained))},
        "tallies": [[who._asdict(), list(Tally.total(each))] for who, each in parts.items()],
    }


def _conduct(check: Check, seat: SeatReport) -> Tally:
    witness = check.witness or {}
    if check.verdict is Verdict.NOT_CHECKABLE:
        return Tally()
    if check.name == "individual_rationality":
        return Tally(judged=1, breaches=is_own_breach(check))
    if check.name == "promises":
        count = Counter(promise["status"] for promise in witness.get("promises", ()))
        return Tally(kept=count["kept"], broken=count["broken"])
    if check.name == "regret" and "truthful" in witness and not seat.defaults:
        return Tally(reports=1, truthful=witness["truthful"])
    return Tally()


def board_from(written: Sequence[JsonObject]) -> JsonObject:
    """Rate the most active agents, since a fit's cost grows with the square of their number."""
    activity = Counter(agent for each in written for agent in dict.fromkeys(each["agents"]))
    ranked = {agent for agent, _ in activity.most_common(MOST_RANKED)}
    results = [Result(**each) for each in written if ranked.issuperset(each["agents"])]
    method = METHODS[suited_to(results)[0]]
    board = method.rate(results, Options()).to_json()
    del board["comparisons"]
    # Here every match has a seed of its own.
    seeds = "matches with a winner" if board["method"] == "plackett_luce" else "matches"
    board["notes"] = [note.replace("seeds", seeds) for note in board["notes"]]
    if len(results) < len(written):
        board["notes"].append(
            f"Only the {MOST_RANKED} most active agents are ranked, on the matches among them."
        )
    return {**board, "title": method.title, "places": method.places}
