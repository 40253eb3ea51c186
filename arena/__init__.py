"""Agents negotiate and bid, and anyone can verify the result.

What is exported here is the public API. Each name loads on first use, so that verifying a
transcript imports no server and no database.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arena.client.match import Match as Match
    from arena.client.players import with_persona as with_persona
    from arena.client.remote import join as join
    from arena.client.remote import open_match as open_match
    from arena.client.remote import open_with_invitations as open_with_invitations
    from arena.core.agent import NoAnswer as NoAnswer
    from arena.core.agent import Turn as Turn
    from arena.core.direct import Direct as Direct
    from arena.core.display import Display as Display
    from arena.core.draws import Draws as Draws
    from arena.core.errors import ArenaError as ArenaError
    from arena.core.errors import IllegalMove as IllegalMove
    from arena.core.errors import InputError as InputError
    from arena.core.mechanism import Analysis as Analysis
    from arena.core.mechanism import Judgement as Judgement
    from arena.core.mechanism import Mechanism as Mechanism
    from arena.core.mechanism import Params as Params
    from arena.core.mechanism import Risk as Risk
    from arena.core.mechanism import Settlement as Settlement
    from arena.core.mechanism import Share as Share
    from arena.core.pictures import Bars as Bars
    from arena.core.pictures import Graph as Graph
    from arena.core.pictures import Grid as Grid
    from arena.core.pictures import Ledger as Ledger
    from arena.core.pictures import Matrix as Matrix
    from arena.core.pictures import Plot as Plot
    from arena.core.promises import Promises as Promises
    from arena.core.talk import Talk as Talk
    from arena.experiments.analyze import analyze as analyze
    from arena.experiments.audit import audit as audit
    from arena.experiments.check import check as check
    from arena.experiments.clear import clear as clear
    from arena.experiments.design import design as design
    from arena.experiments.judging.judge import judge as judge
    from arena.experiments.play import play as play
    from arena.experiments.ratings.rate import rate as rate
    from arena.experiments.reports.report import report as report
    from arena.experiments.runs.folder import Experiment as Experiment
    from arena.experiments.runs.run import run as run
    from arena.experiments.verify import verify as verify
    from arena.verifier.report import Check as Check
    from arena.verifier.report import Report as Report

_HOMES = {
    "Analysis": "core.mechanism",
    "ArenaError": "core.errors",
    "Bars": "core.pictures",
    "Check": "verifier.report",
    "Direct": "core.direct",
    "Display": "core.display",
    "Draws": "core.draws",
    "Experiment": "experiments.runs.folder",
    "Graph": "core.pictures",
    "Grid": "core.pictures",
    "IllegalMove": "core.errors",
    "InputError": "core.errors",
    "Judgement": "core.mechanism",
    "Ledger": "core.pictures",
    "Match": "client.match",
    "Matrix": "core.pictures",
    "Mechanism": "core.mechanism",
    "NoAnswer": "core.agent",
    "Params": "core.mechanism",
    "Plot": "core.pictures",
    "Promises": "core.promises",
    "Report": "verifier.report",
    "Risk": "core.mechanism",
    "Settlement": "core.mechanism",
    "Share": "core.mechanism",
    "Talk": "core.talk",
    "Turn": "core.agent",
    "analyze": "experiments.analyze",
    "audit": "experiments.audit",
    "check": "experiments.check",
    "clear": "experiments.clear",
    "design": "experiments.design",
    "join": "client.remote",
    "judge": "experiments.judging.judge",
    "open_match": "client.remote",
    "open_with_invitations": "client.remote",
    "play": "experiments.play",
    "rate": "experiments.ratings.rate",
    "report": "experiments.reports.report",
    "run": "experiments.runs.run",
    "verify": "experiments.verify",
    "with_persona": "client.players",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        return getattr(import_module(f"arena.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
