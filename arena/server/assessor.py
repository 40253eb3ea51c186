"""Assessments as AgentBeats asks for them: participants by URL, a config, and results back."""

import asyncio
import secrets
from dataclasses import dataclass, field

from pydantic import Field

from arena.client.players import is_url
from arena.core.data import JsonObject, Model, exact
from arena.core.errors import ArenaError, InputError, Unavailable
from arena.core.mechanism import configure
from arena.ledger.disclosure import export
from arena.referee.agents import builtin_player
from arena.server.callers import Caller, UnknownSeat
from arena.server.operations import Operations, masking
from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript

TASK_PREFIX = "assessment_"

_MOST_KEPT = 32


class Request(Model):
    participants: dict[str, str] = Field(min_length=1, max_length=100)
    config: JsonObject = Field(default_factory=dict)


class Config(Model):
    mechanism: str = "alternating_offers"
    matches: int = Field(default=1, ge=1, le=100)
    opponent: str | None = None
    """The built-in agent for seats left over. By default, the mechanism's baseline."""
    params: JsonObject = Field(default_factory=dict)
    """The mechanism's parameters and the match's settings."""


@dataclass
class Assessment:
    id: str
    caller: Caller
    context_id: str
    planned: int
    results: list[JsonObject] = field(default_factory=list)
    transcripts: list[str] = field(default_factory=list)
    failure: str | None = None
    work: "asyncio.Task[None] | None" = None

    @property
    def is_over(self) -> bool:
        return self.failure is not None or len(self.results) == self.planned


class Assessor:
    """Assessments are held in memory. Their matches are stored as any other."""

    def __init__(self, operations: Operations) -> None:
        self._lobby, self._service = operations.lobby, operations.service
        self._assessments: dict[str, Assessment] = {}

    def find(self, task_id: str, caller: Caller) -> Assessment:
        assessment = self._assessments.get(task_id)
        if assessment is None or assessment.caller.account_id != caller.account_id:
            raise UnknownSeat("there is no such assessment")
        return assessment

    async def begin(self, asked: JsonObject, caller: Caller) -> Assessment:
        """The first match is opened now, so that a wrong request is rejected at once."""
        caller.require_organiser("ask for an assessment")
        request = Request.read(exact(asked))
        # A key that is not the assessment's own is a parameter, so a flat config works too.
        flat = {k: v for k, v in request.config.items() if k not in Config.model_fields}
        config = Config.read({k: v for k, v in request.config.items() if k not in flat})
        if not all(map(is_url, request.participants.values())):
            raise InputError("each participant is the http or https address of an A2A agent")
        if len(self._assessments) >= _MOST_KEPT:
            oldest = next((each for each in self._assessments.values() if each.is_over), None)
            if oldest is None:
                raise Unavailable("too many assessments are running; try again later")
            del self._assessments[oldest.id]
        roles, seats = self._seats(request, config)
        arguments = {**flat, **config.params, "seats": seats}
        first = await self._lobby.open_match(config.mechanism, arguments, caller)
        context_id = caller.context_id or secrets.token_hex(16)
        assessment = Assessment(
            TASK_PREFIX + secrets.token_hex(16), caller, context_id, config.matches
        )
        self._assessments[assessment.id] = assessment
        work = self._run(assessment, config.mechanism, arguments, roles, first["match_id"])
        assessment.work = self._service.hall.in_background(work)
        return assessment

    def _seats(self, request: Request, config: Config) -> tuple[dict[str, int], list[str]]:
        """Roles that the mechanism has, such as buyer, get their seats. Others go by name."""
        kind = self._lobby.published(config.mechanism)
        count = max(len(request.participants), kind.default_seats)
        given = {**request.config, **config.params}
        public = kind.params_type.model_fields.keys() & given.keys()
        mechanism = configure(kind, {key: given[key] for key in public}, at_least=count)
        if mechanism.seats < len(request.participants):
            raise InputError(f"there are more participants than the {mechanism.seats} seats")
        known, roles = list(mechanism.roles() or ()), dict[str, int]()
        for role in sorted(request.participants, key=lambda role: (role not in known, role)):
            free = (seat for seat in range(mechanism.seats) if seat not in roles.values())
            roles[role] = known.index(role) if role in known else next(free)
        # Transcripts go whole to the organiser, so no seat is left for a stranger.
        seats = [builtin_player(config.opponent or kind.baseline).name] * mechanism.seats
        for role, seat in roles.items():
            seats[seat] = request.participants[role]
        return roles, seats

    async def _run(
        self,
        assessment: Assessment,
        name: str,
        arguments: JsonObject,
        roles: dict[str, int],
        match_id: str,
    ) -> None:
        try:
            with masking():
                while True:
                    await self._service.hall.wait_until_over(match_id)
                    await asyncio.to_thread(self._record, assessment, match_id, roles)
                    if assessment.is_over:
                        return
                    if arguments.get("seed") is not None:
                        arguments = {**arguments, "seed": arguments["seed"] + 1}
                    opened = await self._lobby.open_match(name, arguments, assessment.caller)
                    match_id = opened["match_id"]
        except ArenaError as error:
            assessment.failure = str(error)

    def _record(self, assessment: Assessment, match_id: str, roles: dict[str, int]) -> None:
        """The organiser chose every player and any values, so it is given whole transcripts."""
        store = self._service.store
        transcript = export(store.lines(match_id), "auditor")
        report = verify_transcript(
            transcript.encode(), Evidence([store.key.public]), self._service.find
        )
        seats = report.to_json()["seats"]
        participants = {
            role: {
                **seats[seat],
                "utility": report.outcome and report.outcome["utilities"][seat],
                "findings": [each.detail for each in report.findings if each.seat == seat],
            }
            for role, seat in roles.items()
        }
        assessment.transcripts.append(transcript)
        assessment.results.append(
            {
                "match_id": match_id,
                "status": report.status.value,
                "aborted": report.aborted,
                "outcome": report.outcome,
                "participants": participants,
            }
        )

    def artifact(self, assessment: Assessment) -> JsonObject:
        return {
            "results": assessment.results,
            "transcripts": assessment.transcripts,
            "key": self._service.store.key.public.pem.decode(),
        }
