"""One match among agents in this process, through the same referee and store as any other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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


def seat_players(referee: Referee, players: Sequence[Player]) -> Table:
    for seat, player in enumerate(players):
        referee.join(player.name, "builtin" if player.is_builtin else "local", seat)
    return Table(referee, dict(enumerate(players)))


@contextmanager
def on_the_record(store: Store, referee: Referee) -> Iterator[None]:
    """Log a match before its result is known, and its ending whatever stops it."""
    store.save([Batch.take(referee, hosted=False)])
    try:
        yield
    finally:
        if not referee.chain.ending:
            referee.abort("interrupted")
        if referee.unsaved:
            store.save([Batch.take(referee, hosted=False)])


def stored_match(store: Store, referee: Referee) -> Match:
    kind, match_id = type(referee.mechanism), referee.chain.match_id
    transcript = export(store.lines(match_id), "auditor")
    return Match(match_id, transcript, Evidence([store.key.public]), find_mechanism=lambda _: kind)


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
        table = seat_players(referee, players)
        with on_the_record(store, referee):
            table.play_out()
        return stored_match(store, referee)
