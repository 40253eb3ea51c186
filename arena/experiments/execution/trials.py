"""Playing a plan's matches, in this process or a worker. No worker has the arena's key."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from logging.handlers import BufferingHandler
from typing import NamedTuple

from arena.client.players import AgentSpec, apply_persona, player_in_processes, with_extractor
from arena.core.catalog import identity_of
from arena.core.errors import InputError
from arena.core.inert import inert
from arena.core.mechanism import AnyMechanism, configure
from arena.core.personas import read_persona
from arena.experiments.plans.entrants import fingerprint_of, identify, load_entrant
from arena.experiments.plans.expansion import CellSpec
from arena.experiments.plans.plan import Entrant
from arena.experiments.recorder import Attempt
from arena.inputs.user_code import MechanismSpec, load_mechanism
from arena.inputs.user_files import describe_failure
from arena.ledger.keys import PublicKey, SigningKey
from arena.referee.agents.player import Player, run_beside_agents
from arena.referee.agents.worker import Source
from arena.referee.referee import Referee, RulesFailed
from arena.referee.runner import Outage, seat_players
from arena.referee.settings import Settings

logger = logging.getLogger(__name__)

_NOISY = [logging.getLogger(f"arena.referee.{name}") for name in ("attempts", "referee")]
_WARNINGS_OF_A_KIND = 3

Attend = Callable[[Player], Player]


class _RepeatFilter(logging.Filter):
    """An agent that fails in every match is worth a few lines, and not one for each move."""

    def __init__(self) -> None:
        super().__init__()
        self._heard: Counter[object] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        kind = record.msg, record.args[:1] if isinstance(record.args, tuple) else None
        self._heard[kind] += 1
        return self._heard[kind] <= _WARNINGS_OF_A_KIND


@contextmanager
def few_warnings() -> Iterator[None]:
    news = _RepeatFilter()
    with ExitStack() as stack:
        for noisy in _NOISY:
            noisy.addFilter(news)
            stack.callback(noisy.removeFilter, news)
        yield


class Signer(NamedTuple):
    """Whose log the matches will enter."""

    key: str
    origin: str


class TrialRunner:
    """Keeps the mechanisms and agents that it has loaded."""

    def __init__(self, signer: Signer, load: Callable[[AgentSpec], Player]) -> None:
        self.signer, self._load = signer, load
        self._key, self._origin = PublicKey.from_text(signer.key), signer.origin
        self._players: dict[str, Player] = {}
        self._tables: dict[str, tuple[AnyMechanism, Settings, list[Player]]] = {}
        self._kinds: dict[MechanismSpec, type[AnyMechanism]] = {}

    def close(self) -> None:
        for player in self._players.values():
            if player.via == "called":
                run_beside_agents(player.agent.close()).result()  # type: ignore[attr-defined]

    def _player(self, recipe: CellSpec, entrant: Entrant, spec: AgentSpec) -> Player:
        key = entrant.key(recipe.cell.mechanism)
        # One spec is loaded once. A function reaches a worker as a new object each time.
        known = spec if isinstance(spec, str) else key
        if known not in self._players:
            player = self._load(spec)
            if isinstance(spec, str):
                taken = fingerprint_of(spec, player)
                has_other_files = taken and taken.files != recipe.files[key]
                if has_other_files or identify(spec, player)[1] != entrant.identity:
                    raise InputError(f"the source of {entrant.name} is not what the run began with")
            self._players[known] = player
        return self._players[known]._replace(name=entrant.name)

    def prepare(self, recipe: CellSpec) -> tuple[AnyMechanism, Settings, list[Player]]:
        cell = recipe.cell
        if cell.id not in self._tables:
            if recipe.mechanism not in self._kinds:
                self._kinds[recipe.mechanism] = load_mechanism(recipe.mechanism)
            kind = self._kinds[recipe.mechanism]
            if identity_of(kind) != cell.rules:
                raise InputError(
                    f"a worker has another version of {cell.mechanism}, or cannot read its "
                    "source; name a mechanism of your own as FILE.py:CLASS"
                )
            players = list(map(partial(self._player, recipe), cell.entrants, recipe.agents))
            players = [
                apply_persona(player, read_persona(worn)) if worn else player
                for player, worn in zip(players, cell.worn, strict=True)
            ]
            if cell.extractor and recipe.extractor:
                self._player(recipe, cell.extractor, recipe.extractor)
            mechanism = configure(kind, cell.params, len(players))
            self._tables[cell.id] = mechanism, Settings.read(cell.settings), players
        return self._tables[cell.id]

    def open(
        self, recipe: CellSpec, repeat: int, seed: int, key: SigningKey | None = None
    ) -> Referee:
        """`key` is for a match whose seats get receipts."""
        mechanism, settings, _ = self.prepare(recipe)
        settings = settings.model_copy(update={"seed": seed})
        tag = f"{recipe.cell.id}/{repeat}"
        return Referee.open(key or self._key, self._origin, mechanism, settings, trial=tag)

    def cast(self, recipe: CellSpec, attend: Attend | None) -> tuple[list[Player], list[int]]:
        """The players, and the seats whose silence is an outage."""
        cell, players, outside = recipe.cell, self.prepare(recipe)[2], []
        if attend:
            players = list(map(attend, players))
            outside = [seat for seat in range(len(players)) if cell.waits_on(seat)]
        if cell.extractor and recipe.extractor:
            extractor = self._player(recipe, cell.extractor, recipe.extractor).agent
            players = [with_extractor(player, extractor) for player in players]
        return players, outside

    def play(
        self, recipe: CellSpec, repeat: int, seed: int, attend: Attend | None = None
    ) -> tuple[Attempt, bool]:
        referee, (players, outside) = self.open(recipe, repeat, seed), self.cast(recipe, attend)
        return conclude(
            referee, players, lambda: seat_players(referee, players, outside).play_out()
        )

    def write_off(self, recipe: CellSpec, repeat: int, seed: int, trouble: str) -> Attempt:
        """The record of a match whose worker died."""
        referee = self.open(recipe, repeat, seed)
        referee.abort("interrupted")
        return _attempt(referee, trouble)


def conclude(
    referee: Referee, players: Sequence[Player], play: Callable[[], None]
) -> tuple[Attempt, bool]:
    """The match that `play` plays, and whether it was lost to an outage."""
    try:
        play()
    except Outage as outage:
        referee.abort("outage", outage.failed)
        return _attempt(referee, f"{players[outage.seat].name}: {outage}"), True
    except RulesFailed as failure:
        cause = inert(describe_failure(failure.__cause__ or failure))
        return _attempt(referee, f"{failure}: {cause}"), False
    return _attempt(referee), False


def _attempt(referee: Referee, trouble: str | None = None) -> Attempt:
    chain, rows = referee.chain, referee.unsaved
    assert chain.ending is not None
    ending, lines = chain.ending["type"], b"\n".join([row.line for row in rows]) + b"\n"
    return Attempt(
        chain.match_id,
        (chain.opening_leaf, chain.ending_leaf),
        lines,
        b"".join([row.attachments for row in rows if row.attachments]),
        chain.moves,
        chain.defaults,
        None if ending == "end" else trouble or f"it was aborted: {chain.ending['reason']}",
    )


class Chunk(NamedTuple):
    """Some matches for one worker."""

    signer: Signer
    recipes: Mapping[str, CellSpec]
    trials: Sequence[tuple[str, int, int]]
    """Each as its cell's id, its repeat and its seed."""


class ChunkResult(NamedTuple):
    attempts: list[Attempt]
    seconds: float
    warnings: Sequence[str] = ()


def play_chunk(chunk: Chunk, stage: TrialRunner) -> ChunkResult:
    start = time.perf_counter()
    attempts = [
        stage.play(chunk.recipes[cell], repeat, seed)[0] for cell, repeat, seed in chunk.trials
    ]
    return ChunkResult(attempts, time.perf_counter() - start)


def _load_in_worker(spec: AgentSpec) -> Player:
    """A function that has left its caller's process may as well run where it can be killed."""
    player = load_entrant(spec)
    if isinstance(spec, str) or player.via != "local" or player.processes:
        return player
    from cloudpickle import dumps  # type: ignore[import-untyped]

    return player_in_processes(Source("pickle", dumps(spec), player.name, in_experiment=True))


@lru_cache(4)
def _workers_stage(signer: Signer) -> tuple[TrialRunner, list[logging.LogRecord]]:
    """A worker's warnings go back with its matches, to be shown where the run is watched."""
    overheard, news = BufferingHandler(capacity=sys.maxsize), _RepeatFilter()
    for noisy in _NOISY:
        noisy.handlers, noisy.filters, noisy.propagate = [overheard], [news], False
    return TrialRunner(signer, _load_in_worker), overheard.buffer


def play_in_worker(chunk: Chunk) -> ChunkResult:
    stage, overheard = _workers_stage(chunk.signer)
    handed = play_chunk(chunk, stage)
    warnings = [record.getMessage() for record in overheard]
    overheard.clear()
    return handed._replace(warnings=warnings)
