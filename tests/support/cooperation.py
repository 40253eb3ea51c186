"""Matches of the three games of cooperation, with no store."""

import json
import re

from arena.client.players import load_player
from arena.core.catalog import find_mechanism
from arena.core.data import exact
from arena.core.game import Game
from arena.core.mechanism import configure
from arena.ledger.keys import SigningKey
from arena.referee.agents.player import Player
from arena.referee.referee import Referee
from arena.referee.runner import seat_players
from arena.referee.settings import Settings
from arena.testing.rollout import draws_for, take_turn

KEY = SigningKey()
HINTS = re.compile(
    "cooperat|collu|cartel|coordinat|together|agree|consensus|price war|undercut|selfish|help"
    "|bertrand|keynes|beauty|nash|equilibri|oligopol|duopol",
    re.IGNORECASE,
)


def begin(name, seats=None, seed=0, **params):
    mechanism, draws = configure(find_mechanism(name), exact(params), seats), draws_for(seed)
    return Game(mechanism, mechanism.params.values or mechanism.deal(draws), draws)


def step(game, act):
    """One turn. `act` takes a seat and its view, and gives an action or None for the default."""
    default = game.mechanism.default_action
    actions = {seat: act(seat, game.view(seat)) for seat in game.actors}
    take_turn(game, {seat: sent or default(game.state, seat) for seat, sent in actions.items()})


def finish(game, act):
    while game.actors:
        step(game, act)
    return game.outcome()


def told(game, seat):
    """All that a seat learns in its turn, the refusals of a few bad actions included."""
    mechanism = game.mechanism
    view = mechanism.view(game.state, seat)
    example, refusals = mechanism.example_action(seat, view), []
    for bad in ({}, {"pledge": {}}, *({key: junk} for key in example for junk in (-1, 9999, "up"))):
        try:
            game.read(seat, bad)
        except ValueError as refusal:
            refusals.append(str(refusal))
    public = mechanism.params.model_dump(exclude=mechanism.params.secret_names())
    forms = mechanism.action_schema(seat, view), example
    return json.dumps([mechanism.rules(), mechanism.silence, public, view, forms, refusals])


def refereed(name, agents, seed=0, **params):
    """The outcome of a match that needed no default move. Functions run with no thread."""
    rules = configure(find_mechanism(name), exact(params), len(agents))
    referee = Referee.open(KEY, "test", rules, Settings(seed=seed))
    players = [load_player(a) if isinstance(a, str) else Player("f", a, "builtin") for a in agents]
    seat_players(referee, players).play_out()
    assert not any(b'"type":"default"' in row.line for row in referee.unsaved)
    return referee.replay.outcome
