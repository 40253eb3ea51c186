"""Running a plan, or whatever is left of it."""

from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.data import JsonObject
from arena.core.errors import InputError
from arena.experiments.execution.calls import CallLimiter, Halt, ReplyCache
from arena.experiments.execution.executors import (
    BatchExecutor,
    Results,
    ThreadedExecutor,
    TrialQueue,
)
from arena.experiments.execution.trials import Signer, TrialRunner, few_warnings
from arena.experiments.execution.workers import MAX_WORKERS, hire
from arena.experiments.expectations import Limit, judge_limits
from arena.experiments.folder import REPLIES, Experiment, place_of
from arena.experiments.humans.executor import HumanExecutor, Serve
from arena.experiments.plans.entrants import fingerprint_of
from arena.experiments.plans.expansion import Study, study_of
from arena.experiments.recorder import Recorder, recording
from arena.inputs.data_folder import DataFolder
from arena.inputs.files import StrPath
from arena.ledger.keys import SigningKey

_MAX_TROUBLES = 10
_TICK_S = 0.5


class Progress(NamedTuple):
    planned: int
    finished: int
    lost: int
    tokens: int


@dataclass(frozen=True)
class Run:
    """An experiment as a run leaves it. Every count covers earlier runs too."""

    path: Path
    planned: int
    matches: int
    """Those that were played to their end."""
    moves: int
    defaults: int
    retried: int
    lost: int
    tokens: int
    played_now: int
    stopped: str | None
    """Why the run ended before the plan did."""
    troubles: list[str] = field(default_factory=list)
    """The first few matches that this run lost, each with its transcript and the cause."""
    limits: list[Limit] = field(default_factory=list)
    """The plan's `[expect]` table, judged."""

    def __bool__(self) -> bool:
        """True only when every match was played and every limit was met."""
        return self.matches == self.planned and all(limit.is_met for limit in self.limits)

    def to_json(self) -> JsonObject:
        limits = [limit.to_json() for limit in self.limits]
        return {**vars(self), "path": str(self.path), "limits": limits, "passed": bool(self)}


class _Director:
    def __init__(self, study: Study, path: Path, recorder: Recorder, stage: TrialRunner) -> None:
        self._study, self._path, self._recorder, self._stage = study, path, recorder, stage
        self.halt = Halt()
        self.troubles: dict[str, str] = {}
        self._lanes: list[BatchExecutor | ThreadedExecutor | HumanExecutor] = []
        self._switchboard: CallLimiter | None = None
        self._reception: HumanExecutor | None = None
        self._replies: ReplyCache | None = None

    def _left(self, lane: str) -> TrialQueue:
        return TrialQueue(self._study.plan, self._recorder.tally, lane)

    def open_lanes(self, stack: ExitStack, workers: int, cluster: str | None) -> None:
        study, stage, counts = self._study, self._stage, self._recorder.tally.counts
        unfinished = [c for c in study.plan.cells if counts[c.id].finished < c.repeats]
        if any(cell.is_attended for cell in study.plan.cells):
            self._replies = stack.enter_context(
                closing(ReplyCache(self._path / REPLIES, self._wants))
            )
            self._switchboard = CallLimiter(self._replies, study.limits, self.halt)
            lane = ThreadedExecutor(
                study, self._left("attended"), stage, self._switchboard, self.halt
            )
            self._lanes.append(stack.enter_context(closing(lane)))
            stack.callback(self.halt.set)
        if scripted := [study.recipes[cell.id] for cell in unfinished if cell.lane == "scripted"]:
            # A mechanism from a file goes to a worker, which it can crash without harm to the run.
            is_here = any(recipe.has_callers_function for recipe in scripted) or not any(
                recipe.has_mechanism_file for recipe in scripted
            )
            hired = stack.enter_context(hire(workers, cluster, stage if is_here else None))
            self._lanes.append(BatchExecutor(study, self._left("scripted"), stage, hired))

    def receive_people(self, stack: ExitStack, key: SigningKey, serve: Serve | None) -> None:
        study, counts = self._study, self._recorder.tally.counts
        if all(counts[c.id].finished == c.repeats for c in study.plan.cells if c.human_seats):
            return
        if serve is None:
            raise InputError("a plan with people needs their pages served, so use `arena run`")
        reception = HumanExecutor(
            study, self._recorder, key, self._stage, self._switchboard, self.halt
        )
        self._reception = reception
        self._lanes.append(reception)
        stack.enter_context(serve(reception))
        stack.callback(lambda: self._record(reception.close()))

    def _wants(self, tag: str) -> bool:
        try:
            return not self._recorder.tally.is_finished(self._study.plan.trial(tag))
        except InputError:
            return False  # of a plan that was replaced before any match had ended

    @property
    def progress(self) -> Progress:
        total = self._recorder.tally.total
        tokens = self._replies.tokens if self._replies else 0
        return Progress(total.planned, total.finished, total.lost, tokens)

    def step(self) -> bool:
        """Start what can be started and record what has ended. False once there is neither."""
        if not self.halt.is_set():
            for lane in self._lanes:
                lane.fill()
        lanes = {future: lane for lane in self._lanes for future in lane.under_way}
        done = wait(lanes, _TICK_S, FIRST_COMPLETED).done
        self._record([result for future in done for result in lanes[future].collect(future)])
        return bool(lanes)

    def _record(self, results: Results) -> None:
        proofs = [self._recorder.add(trial, attempt) for trial, attempt in results]
        self._recorder.flush()
        for (trial, attempt), proof in zip(results, proofs, strict=True):
            if self._reception and trial.cell.human_seats:
                self._reception.hand_out(trial, attempt, proof)
            if attempt.trouble is None:
                self.troubles.pop(trial.tag, None)
                if self._replies:
                    self._replies.forget(trial.tag)
            elif len(self.troubles) < _MAX_TROUBLES or trial.tag in self.troubles:
                place = place_of(self._path, attempt.match_id)
                self.troubles[trial.tag] = f"{place} ({trial.label}): {attempt.trouble}"


def _keep_side_effects(study: Study, recorder: Recorder) -> None:
    """Note what the caller's functions hold now, so that the same ones can go on later."""
    versions = dict(recorder.plan.versions)
    for key, each in study.passed.items():
        if taken := fingerprint_of(each.spec, each.player):
            versions[key] = versions[key].also_holding(taken.values)
    if versions != recorder.plan.versions:
        recorder.keep_plan(recorder.plan.model_copy(update={"versions": versions}))


def run(
    plan: StrPath | Mapping[str, Any],
    out: StrPath,
    *,
    repeats: int | None = None,
    workers: int = 1,
    cluster: str | None = None,
    data: StrPath | None = None,
    progress: Callable[[Progress], object] | None = None,
    serve: Serve | None = None,
) -> Run:
    """Play whatever the folder `out` lacks of a plan: a TOML file, or a mapping with its keys."""
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}")
    if cluster and workers > 1:
        raise InputError("give workers or a cluster, not both")
    study, path = study_of(plan, repeats), Path(out)
    with (
        closing(study.recruiter),
        recording(path, study, DataFolder(data)) as recorder,
        few_warnings(),
        ExitStack() as stack,
    ):
        study = study._replace(plan=recorder.plan)
        stack.callback(_keep_side_effects, study, recorder)
        signer = Signer(recorder.key.public.text, recorder.origin)
        stage = stack.enter_context(closing(TrialRunner(signer, study.recruiter.player_for)))
        director, before = _Director(study, path, recorder, stage), recorder.tally.total.finished
        director.open_lanes(stack, workers, cluster)
        director.receive_people(stack, recorder.key, serve)
        # Last in, so first out: matches under way are then not kept waiting by a hung agent.
        stack.callback(study.recruiter.close)
        stack.callback(director.halt.set)
        while director.step():
            if progress:
                progress(director.progress)
        if director.halt.error:
            raise director.halt.error
        recorder.seal()
        total, tokens, stopped = recorder.tally.total, director.progress.tokens, director.halt.cause
    mechanisms = {recipe.mechanism for recipe in study.recipes.values()}
    return Run(
        path,
        total.planned,
        total.finished,
        recorder.moves,
        recorder.defaults,
        total.retried,
        total.lost,
        tokens,
        total.finished - before,
        stopped if total.finished < total.planned else None,
        list(director.troubles.values()),
        judge_limits(Experiment(path, mechanisms)) if study.plan.expect else [],
    )
