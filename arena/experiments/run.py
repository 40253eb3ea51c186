"""Runs an experiment's plan, or the part of it that a folder still lacks."""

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
    Executor,
    Results,
    ThreadedExecutor,
    TrialQueue,
)
from arena.experiments.execution.trials import Signer, TrialRunner, limiting_warnings
from arena.experiments.execution.workers import MAX_WORKERS, start_workers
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
    """The counts of a run so far, as the `progress` callback of `arena.run` receives them."""

    planned: int
    finished: int
    lost: int
    tokens: int


@dataclass(frozen=True)
class Run:
    """The result of `arena.run`.

    Every count but `played_now` includes earlier runs in the folder.
    """

    path: Path
    planned: int
    matches: int
    """The number of matches that were played to their end."""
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
    """Each limit of the plan's `[expect]` table, with its measured figure."""

    def __bool__(self) -> bool:
        """True only when every match was played and every limit was met."""
        return self.matches == self.planned and all(limit.is_met for limit in self.limits)

    def to_json(self) -> JsonObject:
        limits = [limit.to_json() for limit in self.limits]
        return {**vars(self), "path": str(self.path), "limits": limits, "passed": bool(self)}


class _Scheduler:
    """Keeps the executors busy, and records the matches that they finish."""

    def __init__(self, study: Study, path: Path, recorder: Recorder, runner: TrialRunner) -> None:
        self._study, self._path, self._recorder, self._runner = study, path, recorder, runner
        self.halt = Halt()
        self.troubles: dict[str, str] = {}
        self._executors: list[Executor] = []
        self._limiter: CallLimiter | None = None
        self._humans: HumanExecutor | None = None
        self._replies: ReplyCache | None = None

    def _queue_for(self, kind: str) -> TrialQueue:
        return TrialQueue(self._study.plan, self._recorder.tally, kind)

    def start_executors(self, stack: ExitStack, workers: int, cluster: str | None) -> None:
        study, runner, counts = self._study, self._runner, self._recorder.tally.counts
        unfinished = [c for c in study.plan.cells if counts[c.id].finished < c.repeats]
        if any(cell.makes_calls for cell in study.plan.cells):
            self._replies = ReplyCache(self._path / REPLIES, self._is_unfinished)
            stack.callback(self._replies.close)
            self._limiter = CallLimiter(self._replies, study.limits, self.halt)
            queue = self._queue_for("calls")
            executor = ThreadedExecutor(study, queue, runner, self._limiter, self.halt)
            self._executors.append(stack.enter_context(closing(executor)))
            stack.callback(self.halt.set)
        if scripted := [
            study.cell_specs[cell.id] for cell in unfinished if cell.played_by == "scripted"
        ]:
            # A mechanism from a file runs in a worker, so that a crash cannot end the run.
            is_here = any(cell_spec.has_callers_function for cell_spec in scripted) or not any(
                cell_spec.has_mechanism_file for cell_spec in scripted
            )
            pool = stack.enter_context(start_workers(workers, cluster, runner if is_here else None))
            self._executors.append(BatchExecutor(study, self._queue_for("scripted"), runner, pool))

    def start_human_executor(self, stack: ExitStack, key: SigningKey, serve: Serve | None) -> None:
        study, counts = self._study, self._recorder.tally.counts
        if all(counts[c.id].finished == c.repeats for c in study.plan.cells if c.human_seats):
            return
        if serve is None:
            raise InputError("a plan with people needs a server for their pages; use `arena run`")
        humans = HumanExecutor(study, self._recorder, key, self._runner, self._limiter, self.halt)
        self._humans = humans
        self._executors.append(humans)
        stack.enter_context(serve(humans))
        stack.callback(lambda: self._record(humans.close()))

    def _is_unfinished(self, tag: str) -> bool:
        try:
            return not self._recorder.tally.is_finished(self._study.plan.trial(tag))
        except InputError:
            return False  # the tag is from a plan that was replaced before any match ended

    @property
    def progress(self) -> Progress:
        total = self._recorder.tally.total
        tokens = self._replies.tokens if self._replies else 0
        return Progress(total.planned, total.finished, total.lost, tokens)

    def step(self) -> bool:
        """Start new matches and record finished ones. Return False when none is under way."""
        if not self.halt.is_set():
            for executor in self._executors:
                executor.fill()
        owners = {future: each for each in self._executors for future in each.under_way}
        done = wait(owners, _TICK_S, FIRST_COMPLETED).done
        self._record([result for future in done for result in owners[future].collect(future)])
        return bool(owners)

    def _record(self, results: Results) -> None:
        proofs = [self._recorder.add(trial, attempt) for trial, attempt in results]
        self._recorder.flush()
        for (trial, attempt), proof in zip(results, proofs, strict=True):
            if self._humans and trial.cell.human_seats:
                self._humans.hand_out(trial, attempt, proof)
            if attempt.trouble is None:
                self.troubles.pop(trial.tag, None)
                if self._replies:
                    self._replies.forget(trial.tag)
            elif len(self.troubles) < _MAX_TROUBLES or trial.tag in self.troubles:
                place = place_of(self._path, attempt.match_id)
                self.troubles[trial.tag] = f"{place} ({trial.label}): {attempt.trouble}"


def _keep_side_effects(study: Study, recorder: Recorder) -> None:
    """Record what the caller's functions hold now, so that a later run recognises them."""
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
    """Play an experiment's matches, and sign their transcripts into a folder.

    If the folder holds an earlier run of the plan, only the missing matches are played.

    Args:
        plan: A TOML file, or a mapping with the same keys.
        out: The experiment's folder, which is created if necessary.
        repeats: How often to play each cell, in place of the plan's `repeats`.
        workers: The number of local processes that play scripted matches.
        cluster: The address of a Dask scheduler, to use in place of `workers`.
        data: The data folder that holds the arena's key. By default, your own.
        progress: A function that is called with a `Progress` as matches finish.
        serve: Serves the participants' pages in a plan with people. The `arena run` command
            supplies it.

    Returns:
        The run's counts. The result is true only if every match was played and every limit in
        `[expect]` was met.

    Raises:
        InputError: The plan has a mistake, it does not extend the folder's earlier run, or another
            run is writing to the folder.
        Unavailable: The folder cannot be written, or the cluster cannot be reached.
    """
    if not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}")
    if cluster and workers > 1:
        raise InputError("give workers or a cluster, not both")
    study, path = study_of(plan, repeats), Path(out)
    with (
        closing(study.loader),
        recording(path, study, DataFolder(data)) as recorder,
        limiting_warnings(),
        ExitStack() as stack,
    ):
        study = study._replace(plan=recorder.plan)
        stack.callback(_keep_side_effects, study, recorder)
        signer = Signer(recorder.key.public.text, recorder.origin)
        runner = stack.enter_context(closing(TrialRunner(signer, study.loader.player_for)))
        scheduler, before = _Scheduler(study, path, recorder, runner), recorder.tally.total.finished
        scheduler.start_executors(stack, workers, cluster)
        scheduler.start_human_executor(stack, recorder.key, serve)
        # These run first on exit, so that a hung agent cannot hold up the matches under way.
        stack.callback(study.loader.close)
        stack.callback(scheduler.halt.set)
        while scheduler.step():
            if progress:
                progress(scheduler.progress)
        if scheduler.halt.error:
            raise scheduler.halt.error
        recorder.seal()
        total, tokens = recorder.tally.total, scheduler.progress.tokens
        stopped = scheduler.halt.cause
    mechanisms = {cell_spec.mechanism for cell_spec in study.cell_specs.values()}
    limits = []
    if study.plan.expect:
        from arena.experiments.exploitability_limits import exploitability_limits

        limits = [*judge_limits(Experiment(path, mechanisms)), *exploitability_limits(study)]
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
        list(scheduler.troubles.values()),
        limits,
    )
