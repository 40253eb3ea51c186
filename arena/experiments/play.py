"""One match among agents in this process, through the same referee and store as any other."""

from collections.abc import Mapping, Sequence
from typing import Any

from arena.client.files import Place, Places, read_scenario
from arena.client.match import Match
from arena.core.agent import Agent
from arena.core.data import exact
from arena.core.errors import InputError
from arena.core.mechanism import configure
from arena.ledger.disclosure import export
from arena.ledger.formats import Disclosure
from arena.referee.agents import Player, load_player
from arena.referee.opening import check_values_exist
from arena.referee.referee import Referee
from arena.referee.settings import Settings
from arena.referee.table import Table
from arena.referee.user_code import MechanismSpec, load_mechanism
from arena.store.batch import Batch
from arena.store.folder import DataFolder
from arena.store.store import Store
from arena.verifier.evidence import Evidence


def play_out(referee: Referee, players: Sequence[Player]) -> None:
    """Seat the players and play to the end. Whatever stops it, the match is ended on the record."""
    try:
        for player in players:
            referee.join(player.name, "builtin" if player.is_builtin else "local")
        table = Table(referee, dict(enumerate(players)))
        while table.play_turn():
            pass
    finally:
        if not referee.chain.ending:
            referee.abort("interrupted")


def play(
    mechanism: MechanismSpec,
    agents: Sequence[str | Agent] = (),
    *,
    params: Mapping[str, Any] | None = None,
    scenario: Places | None = None,
    seats: int | None = None,
    seed: int | None = None,
    timeout_s: float = 60,
    disclosure: Disclosure | None = None,
    data: Place | None = None,
) -> Match:
    """Play one match. Seats left over get the mechanism's baseline agent.

    An agent is a function, a built-in name or "file.py:function". The match is kept in the data
    folder's store, and the transcript returned is whole, with every seat's secrets.
    """
    kind = load_mechanism(mechanism)
    if isinstance(agents, str) or callable(agents):
        agents = [agents]
    merged = exact({**read_scenario(kind.name, scenario), **(params or {})})
    rules = configure(kind, merged, seats, at_least=len(agents))
    if len(agents) > rules.seats:
        raise InputError(f"there are {len(agents)} agents for {rules.seats} seats")
    settings = Settings.read(
        exact({"seed": seed, "timeout_s": timeout_s, "disclosure": disclosure})
    )
    check_values_exist(rules, settings, open_seats=())
    specs = [*agents, *[kind.baseline] * (rules.seats - len(agents))]
    players = [load_player(spec) for spec in specs]
    for player in players:
        player.check_can_play(kind.name, kind.family)
    with Store(DataFolder(data)) as store:
        referee = Referee.open(store.key, store.origin, rules, settings)
        store.save([Batch.take(referee, hosted=False)])  # in the log before its result is known
        try:
            play_out(referee, players)
        finally:
            store.save([Batch.take(referee, hosted=False)])
        match_id = referee.chain.match_id
        transcript = export(store.lines(match_id), "auditor")
    evidence = Evidence(keys=[store.key.public])
    return Match(match_id, transcript, evidence, find_mechanism=lambda _: kind)
