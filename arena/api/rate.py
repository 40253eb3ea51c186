"""The function `arena.rate`, which rates the agents in experiments and in other systems' logs."""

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


class RatedGame(NamedTuple):
    """The mechanism and condition of a group of matches that may be rated together."""

    mechanism: str
    condition: str | None
    signed: bool

    def __str__(self) -> str:
        parts = self.mechanism, self.condition, None if self.signed else "unsigned logs"
        return ", ".join(filter(None, parts))


@dataclass
class Ratings:
    """The result of `arena.rate`: leaderboards, with notes and the inputs that were left out."""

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
    """Collects the results of several experiments and logs, counting each match once."""

    def __init__(self) -> None:
        self.ratings = Ratings()
        self.results: defaultdict[RatedGame, list[Result]] = defaultdict(list)
        self._seen: set[object] = set()
        self.repeated = 0
        self.default_methods: dict[RatedGame, str] = {}
        """The method that each log format asks for."""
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
        for log_format, fields in audit.games_with_formats():
            if (rating := log_format.rating) is None:
                nameless.add(fields["file"])
            elif self._is_new(orjson.dumps(fields)):
                game, logged = RatedGame(rating.mechanism, None, False), rating.result(fields)
                self.default_methods[game] = rating.method
                self.results[game].append(
                    Result(logged.players, logged.gains, surplus=logged.surplus)
                )
                breached += logged.breaks_a_rule
        faults = audit.faults + [
            f"{name}: it names no players to rate" for name in sorted(nameless)
        ]
        notes = [UNSIGNED] if self.default_methods else []
        if breached:
            notes += [
                f"Games that breach a rule are scored as logged: {breached:,}; see `arena audit`."
            ]
        self._note(notes, faults, Status.UNREADABLE if faults else Status.VALID)


def _places(paths: StrPaths) -> list[Path]:
    """Expand each folder that holds experiments into those experiments and the logs beside them."""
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
    """Rate agents, with a separate leaderboard for each mechanism and condition.

    Args:
        paths: Experiment folders, other systems' logs, or folders that hold them.
        methods: Any of "gain", "bradley_terry", "glicko2", "composite" and "plackett_luce". By
            default an experiment is rated by "gain", and a log by its own system's method.
        role_effect: Whether Bradley-Terry allows for the advantage of the first seat.
        margin: Whether a wide win counts for more in Glicko-2.
        key: Files of the keys that must have signed the experiments. By default, each folder's own.
        mechanisms: Your own mechanisms, if the experiments used any.

    Returns:
        The leaderboards. Transcripts that are not valid are left out, and listed in `faults`.

    Raises:
        InputError: A method is unknown, or there is nothing to rate.
    """
    named = [methods] if isinstance(methods, str) else methods
    chosen = list(dict.fromkeys(map(method_named, named)))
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
        for method in chosen or [collector.default_methods.get(game, suited[0])]:
            if method in suited:
                with naming(str(game)):
                    ratings.boards.append((game, leaderboard(method, results, options)))
            else:
                ratings.notes.append(
                    f"{game} cannot be rated by {method}; use {', '.join(suited)}."
                )
    if not (ratings.boards or ratings.faults):
        why = ratings.notes[-1] if collector.results else "no finished match has two or more seats"
        raise InputError(f"there is nothing to rate: {why}")
    return ratings
