"""Agents negotiate and bid, and anyone can verify the result.

What is exported here is the public API. Each name loads on first use, so that verifying a
transcript imports no server and no database.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.api.analyze import analyze as analyze
    from arena.api.audit import audit as audit
    from arena.api.check import check as check
    from arena.api.clear import clear as clear
    from arena.api.design import design as design
    from arena.api.play import play as play
    from arena.api.rate import rate as rate
    from arena.api.verify import verify as verify
    from arena.client.match import Match as Match
    from arena.client.players import with_persona as with_persona
    from arena.client.remote import join as join
    from arena.client.remote import open_match as open_match
    from arena.client.remote import open_with_invitations as open_with_invitations
    from arena.core.agent import NoAnswer as NoAnswer
    from arena.core.agent import Turn as Turn
    from arena.core.amounts import Amount as Amount
    from arena.core.amounts import Number as Number
    from arena.core.amounts import read_amount as read_amount
    from arena.core.amounts import show_amount as show_amount
    from arena.core.amounts import write_amount as write_amount
    from arena.core.data import Json as Json
    from arena.core.data import JsonObject as JsonObject
    from arena.core.data import Model as Model
    from arena.core.data import exact as exact
    from arena.core.direct import Audit as Audit
    from arena.core.direct import Clearing as Clearing
    from arena.core.direct import Direct as Direct
    from arena.core.direct import Sealed as Sealed
    from arena.core.direct import Space as Space
    from arena.core.display import AnyDisplay as AnyDisplay
    from arena.core.display import Display as Display
    from arena.core.draws import Draws as Draws
    from arena.core.draws import Stream as Stream
    from arena.core.errors import ArenaError as ArenaError
    from arena.core.errors import IllegalMove as IllegalMove
    from arena.core.errors import InputError as InputError
    from arena.core.formats.table import Case as Case
    from arena.core.formats.table import Table as Table
    from arena.core.mechanism import SECRET as SECRET
    from arena.core.mechanism import Analysis as Analysis
    from arena.core.mechanism import Judgement as Judgement
    from arena.core.mechanism import Mechanism as Mechanism
    from arena.core.mechanism import Params as Params
    from arena.core.mechanism import Risk as Risk
    from arena.core.mechanism import Settlement as Settlement
    from arena.core.mechanism import Share as Share
    from arena.core.pictures.panels import Bars as Bars
    from arena.core.pictures.panels import Graph as Graph
    from arena.core.pictures.panels import Grid as Grid
    from arena.core.pictures.panels import Ledger as Ledger
    from arena.core.pictures.panels import Matrix as Matrix
    from arena.core.pictures.panels import Picture as Picture
    from arena.core.pictures.panels import Plot as Plot
    from arena.core.promises import PRICE_PLEDGES as PRICE_PLEDGES
    from arena.core.promises import PricePledge as PricePledge
    from arena.core.promises import Promise as Promise
    from arena.core.promises import Promises as Promises
    from arena.core.promises import is_within as is_within
    from arena.core.schemas import closed_object as closed_object
    from arena.core.talk import Talk as Talk
    from arena.core.talk import message_schema as message_schema
    from arena.core.talk import read_message as read_message
    from arena.experiments.folder import Experiment as Experiment
    from arena.experiments.run import run as run
    from arena.judging.judge import judge as judge
    from arena.reports.report import report as report
    from arena.verifier.report import Check as Check
    from arena.verifier.report import Report as Report

_HOMES = {
    "Amount": "core.amounts",
    "Analysis": "core.mechanism",
    "AnyDisplay": "core.display",
    "ArenaError": "core.errors",
    "Audit": "core.direct",
    "Bars": "core.pictures",
    "Case": "core.tables",
    "Check": "verifier.report",
    "Clearing": "core.direct",
    "Direct": "core.direct",
    "Display": "core.display",
    "Draws": "core.draws",
    "Experiment": "experiments.runs.folder",
    "Graph": "core.pictures",
    "Grid": "core.pictures",
    "IllegalMove": "core.errors",
    "InputError": "core.errors",
    "Json": "core.data",
    "JsonObject": "core.data",
    "Judgement": "core.mechanism",
    "Ledger": "core.pictures",
    "Match": "client.match",
    "Matrix": "core.pictures",
    "Mechanism": "core.mechanism",
    "Model": "core.data",
    "NoAnswer": "core.agent",
    "Number": "core.amounts",
    "PRICE_PLEDGES": "core.promises",
    "Params": "core.mechanism",
    "Picture": "core.pictures",
    "Plot": "core.pictures",
    "PricePledge": "core.promises",
    "Promise": "core.promises",
    "Promises": "core.promises",
    "Report": "verifier.report",
    "Risk": "core.mechanism",
    "SECRET": "core.mechanism",
    "Sealed": "core.direct",
    "Settlement": "core.mechanism",
    "Share": "core.mechanism",
    "Space": "core.direct",
    "Stream": "core.draws",
    "Table": "core.tables",
    "Talk": "core.talk",
    "Turn": "core.agent",
    "analyze": "experiments.analyze",
    "audit": "experiments.audit",
    "check": "experiments.check",
    "clear": "experiments.clear",
    "closed_object": "core.schemas",
    "design": "experiments.design",
    "exact": "core.data",
    "is_within": "core.promises",
    "join": "client.remote",
    "judge": "experiments.judging.judge",
    "message_schema": "core.talk",
    "open_match": "client.remote",
    "open_with_invitations": "client.remote",
    "play": "experiments.play",
    "rate": "experiments.ratings.rate",
    "read_amount": "core.amounts",
    "read_message": "core.talk",
    "report": "experiments.reports.report",
    "run": "experiments.runs.run",
    "show_amount": "core.amounts",
    "verify": "experiments.verify",
    "with_persona": "client.players",
    "write_amount": "core.amounts",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        return getattr(import_module(f"arena.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
