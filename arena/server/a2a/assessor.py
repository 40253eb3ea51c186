"""Runs assessments, in which an organiser such as AgentBeats has the arena play outside agents."""

import asyncio
import re
import secrets
from contextlib import suppress
from typing import NamedTuple

from pydantic import Field

from arena.client.players import is_url
from arena.core.data import JsonObject, Model, exact
from arena.core.errors import ArenaError, InputError, Unavailable
from arena.core.mechanism import configure
from arena.ledger.disclosure import export
from arena.referee.agents.player import builtin_player
from arena.server.callers import Caller, UnknownSeat
from arena.server.limits import OverLimit
from arena.server.operations.dispatch import Operations, hiding_internal_errors
from arena.store.assessments import ASSESSING, Assessment
from arena.store.batch import Job, SeriesSlot
from arena.store.database import WriteConflict
from arena.store.description import ASSESSMENT_PREFIX
from arena.store.store import LIVE
from arena.store.tokens import Account
from arena.verifier.evidence import Evidence
from arena.verifier.verify import verify_transcript

_TASK_ID = re.compile(f"{ASSESSMENT_PREFIX}[0-9a-f]{{32}}")
_MOST_RUNNING = 32
_BETWEEN_MATCHES_S = 0.1


class AssessmentRequest(Model):
    """An organiser's request: each participant's URL by role, and a config."""

    participants: dict[str, str] = Field(min_length=1, max_length=100)
    config: JsonObject = Field(default_factory=dict)


class AssessmentConfig(Model):
    """The part of a request that says which matches to play."""

    mechanism: str = "alternating_offers"
    matches: int = Field(default=1, ge=1, le=100)
    opponent: str | None = None
    """The built-in agent for seats left over. By default, the mechanism's baseline."""
    params: JsonObject = Field(default_factory=dict)
    """The mechanism's parameters and the match's settings."""


class AssessmentProgress(NamedTuple):
    """How many of an assessment's matches have been played, and its result or failure."""

    played: int
    failure: str | None
    artifact: JsonObject | None
    """The results and transcripts, once every match has been played."""


class Assessor:
    """Starts assessments and reports on them.

    Each is stored with a job that opens its matches one after another, so any replica can carry it
    on.
    """

    def __init__(self, operations: Operations) -> None:
        self._lobby, self._service = operations.lobby, operations.service
        self._store, self._manager = self._service.store, self._service.manager
        self._manager.replica.register_handler(ASSESSING, self._run)

    async def find(self, task_id: str, caller: Caller) -> Assessment:
        if _TASK_ID.fullmatch(task_id):
            assessment = await asyncio.to_thread(self._store.assessments.find, task_id)
            if assessment and assessment.account == caller.account_id:
                return assessment
        raise UnknownSeat("there is no such assessment")

    async def begin(self, asked: JsonObject, caller: Caller) -> Assessment:
        """Start an assessment. Its first match is opened now, so a wrong request fails at once."""
        caller.require_organiser("ask for an assessment")
        request = AssessmentRequest.read(exact(asked))
        # A key that is not the assessment's own is a parameter, so a flat config works too.
        flat = {k: v for k, v in request.config.items() if k not in AssessmentConfig.model_fields}
        config = AssessmentConfig.read({k: v for k, v in request.config.items() if k not in flat})
        if not all(map(is_url, request.participants.values())):
            raise InputError("each participant is the http or https address of an A2A agent")
        assessments = self._store.assessments
        if await asyncio.to_thread(assessments.count_running) >= _MOST_RUNNING:
            raise OverLimit("too many assessments are running", 10)
        roles, seats = self._seats(request, config)
        arguments = {**flat, **config.params, "seats": seats}
        task_id = ASSESSMENT_PREFIX + secrets.token_hex(16)
        await self._lobby.open_match(config.mechanism, arguments, caller, SeriesSlot(task_id, 0))
        context_id = caller.context_id or secrets.token_hex(16)
        assessment = Assessment(task_id, caller.account_id, context_id, config.matches, roles)
        details = {"mechanism": config.mechanism, "arguments": arguments, "account": caller.account}
        job = self._manager.replica.new_job(task_id, ASSESSING, details)
        await asyncio.to_thread(assessments.begin, assessment, job)
        self._manager.replica.begin(job)
        return assessment

    def _seats(
        self, request: AssessmentRequest, config: AssessmentConfig
    ) -> tuple[dict[str, int], list[str]]:
        """Assign seats. A role that the mechanism names gets that seat, and others go by name."""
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

    async def _run(self, job: Job) -> None:
        name, arguments, account = (job.details[k] for k in ("mechanism", "arguments", "account"))
        caller = Caller("a2a", account and Account(*account))
        planned = (await self.find(job.id, caller)).planned
        try:
            with hiding_internal_errors():
                while len(opened := await asyncio.to_thread(self._store.series, job.id)) < planned:
                    await self._manager.wait_until_over(opened[-1]["match_id"])
                    seed, place = arguments.get("seed"), SeriesSlot(job.id, len(opened))
                    reseeded = {} if seed is None else {"seed": seed + place.number}
                    with suppress(WriteConflict):
                        await self._lobby.open_match(name, arguments | reseeded, caller, place)
        except Unavailable:
            raise
        except ArenaError as error:
            await asyncio.to_thread(self._store.assessments.fail, job.id, str(error))

    async def progress(self, assessment: Assessment, wait_s: float) -> AssessmentProgress:
        """Return an assessment's progress, after its present match ends or `wait_s` passes."""
        if wait_s:
            self._manager.check_is_open()
            last = (await asyncio.to_thread(self._store.series, assessment.id))[-1]
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await asyncio.sleep(_BETWEEN_MATCHES_S)
                    await self._manager.wait_until_over(last["match_id"])
        return await asyncio.to_thread(self._progress, assessment.id)

    def _progress(self, task_id: str) -> AssessmentProgress:
        assessment = self._store.assessments.find(task_id)
        assert assessment is not None
        ended = [m["match_id"] for m in self._store.series(task_id) if m["status"] not in LIVE]
        if len(ended) < assessment.planned:
            return AssessmentProgress(len(ended), assessment.failure, None)
        # The organiser chose every player and any values, so it is given whole transcripts.
        transcripts = [export(self._store.lines(match_id), "auditor") for match_id in ended]
        artifact = {
            "results": [self._result(each, assessment.roles) for each in transcripts],
            "transcripts": transcripts,
            "key": self._store.key.public.pem.decode(),
        }
        return AssessmentProgress(len(ended), None, artifact)

    def _result(self, transcript: str, roles: dict[str, int]) -> JsonObject:
        report = verify_transcript(
            transcript.encode(), Evidence([self._store.key.public]), self._service.find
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
        return {
            "match_id": report.match_id,
            "status": report.status.value,
            "aborted": report.aborted,
            "outcome": report.outcome,
            "participants": participants,
        }
