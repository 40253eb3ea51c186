"""Rating the agents of experiment folders and of other systems' logs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import orjson

from arena.api.audit import Audit
from arena.api.verify import experiments_in, places_in
from arena.core.data import JsonObject
from arena.core.errors import InputError, naming
from arena.experiments.folder import is_experiment
from arena.experiments.scoring import ResultsByGame, Scoring, scripted_note
from arena.inputs.files import StrPaths, as_paths
from arena.inputs.user_code import MechanismSpec
from arena.ratings.leaderboard import Leaderboard, listed
from arena.ratings.methods import RatingOptions, leaderboard, method_named, suited_to
from arena.ratings.results import Result
from arena.verifier.report import Status

UNSIGNED = "These logs are unsigned: the ratings rest on what they say, not on proof of it."
_PACTS_OWN = "bradley_terry"


class RatedGame(NamedTuple):
    """Matches that may be rated together."""

    mechanism: str
    condition: str | None
    signed: bool

    def __str__(self) -> str:
        parts = self.mechanism, self.condition, None if self.signed else "unsigned logs"
        return ", ".join(filter(None, parts))


@dataclass
class Ratings:
    boards: list[tuple[RatedGame, Leaderboard]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What could not be read or verified, and so is not scored."""
    status: Status = Status.VALID
    """The worst among the faults."""

    def to_json(self) -> JsonObject:
        boards = [{**game._asdict(), **board.to_json()} for game, board in self.boards]
        return {"leaderboards": boards, "notes": self.notes, "faults": self.faults}


class _ResultCollector:
    def __init__(self) -> None:
        self.ratings = Ratings()
        self.results: defaultdict[RatedGame, list[Result]] = defaultdict(list)
        self._seen: set[object] = set()
        self.repeated = 0
        self.identities: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        """By mechanism and name."""

    def _is_new(self, identity: object) -> bool:
        is_new = identity not in self._seen
        self._seen.add(identity)
        self.repeated += not is_new
        return is_new

    def _note(self, notes: Iterable[str | None], faults: Iterable[object], status: Status) -> None:
        ratings = self.ratings
        ratings.notes += [note for note in notes if note and note not in ratings.notes]
        ratings.faults += map(str, faults)
        ratings.status = max(ratings.status, status, key=list(Status).index)

    def add_experiment(self, scoring: Scoring, with_surplus: bool) -> None:
        results_by_game, folder = ResultsByGame(scoring.plan), scoring.experiment.path
        for cell in scoring.plan.cells:
            for entrant in cell.entrants:
                self.identities[cell.mechanism, entrant.name].add(entrant.identity)
        for match in scoring:
            if self._is_new(match.report.match_id):
                results_by_game.add(match, with_surplus)
        forfeits = [each for each in scoring.forfeits.values() if self._is_new(each.match_id)]
        for mechanism, condition, results in results_by_game.results(forfeits):
            self.results[RatedGame(mechanism, condition, True)] += results
        notes = [*scoring.warnings(), scripted_note(scoring.plan)]
        self._note(
            (note and f"{folder}: {note}" for note in notes), scoring.unscored, scoring.status
        )

    def add_logs(self, paths: Sequence[Path]) -> None:
        audit, nameless, breached = Audit(paths), set[str](), 0
        for game in audit:
            if "buyer_profit" not in game:
                nameless.add(game["file"])
            elif self._is_new(orjson.dumps(game)):
                self.results[RatedGame("pact", None, False)].append(_pact_result(game))
                breached += bool(game["rule_breaches"])
        faults = audit.faults + [
            f"{file}: it names no players to rate" for file in sorted(nameless)
        ]
        breaches = (
            f"Games that breach a rule are scored as logged: {breached:,}; see `arena audit`."
        )
        notes = [
            UNSIGNED * any(not game.signed for game in self.results),
            breaches * bool(breached),
        ]
        self._note(notes, faults, Status.UNREADABLE if faults else Status.VALID)


def _pact_result(game: JsonObject) -> Result:
    return Result(
        (game["players"]["buyer"], game["players"]["seller"]),
        (game["buyer_profit"], game["seller_profit"]),
        surplus=game["rounds"] * (game["value"] - game["cost"]),
    )


def _places(paths: StrPaths) -> list[Path]:
    """A folder that holds experiments stands for them, and for the logs beside them."""
    return [
        place
        for path in as_paths(paths)
        for place in (places_in([path]) if experiments_in(path) else [path])
    ]


def rate(
    paths: StrPaths,
    *,
    methods: str | Sequence[str] = (),
    role_effect: bool = True,
    margin: bool = False,
    key: StrPaths | None = None,
    mechanisms: Iterable[MechanismSpec] | None = None,
) -> Ratings:
    """Rate the agents in experiment folders and PACT logs, for each mechanism and condition.

    With no `methods`, experiments are rated by `gain`, and PACT's logs by Bradley-Terry.
    """
    chosen = list(
        dict.fromkeys(map(method_named, [methods] if isinstance(methods, str) else methods))
    )
    if margin and "glicko2" not in chosen:
        raise InputError("only the method glicko2 takes a margin")
    places, own, collector = _places(paths), list(mechanisms or ()), _ResultCollector()
    for folder in filter(is_experiment, places):
        collector.add_experiment(Scoring(folder, own, key), "composite" in chosen)
    if logs := [place for place in places if not is_experiment(place)]:
        collector.add_logs(logs)
    ratings, options = collector.ratings, RatingOptions(role_effect, margin)
    if collector.repeated:
        ratings.notes.append(f"Matches given twice are counted once: {collector.repeated:,}.")
    if mixed := sorted({name for (_, name), each in collector.identities.items() if len(each) > 1}):
        ratings.notes.append(
            f"Agents that share a name but differ in options or source are pooled: {listed(mixed)}."
        )
    for game, results in collector.results.items():
        suited = suited_to(results)
        for method in chosen or [suited[0] if game.signed else _PACTS_OWN]:
            if method in suited:
                with naming(str(game)):
                    ratings.boards.append((game, leaderboard(method, results, options)))
            else:
                ratings.notes.append(f"{game} cannot have {method}; it takes {', '.join(suited)}.")
    if not (ratings.boards or ratings.faults):
        why = ratings.notes[-1] if collector.results else "no finished match has two or more seats"
        raise InputError(f"there is nothing to rate: {why}")
    return ratings
