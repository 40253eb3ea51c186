"""The two ways in which a run gets its matches among agents played.

Scripted matches need only CPU, so they go to workers in chunks. Matches with a model or a remote
seat mostly wait, so they are played on threads here, with the keys, the budget and the replies.
"""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

from arena.experiments.execution.calls import CallLimiter, Halt
from arena.experiments.execution.trials import Chunk, TrialRunner, logger
from arena.experiments.execution.workers import Crashed, Workers
from arena.experiments.folder import TrialCounts
from arena.experiments.plans.expansion import Study
from arena.experiments.plans.plan import Cell, Plan, Trial
from arena.experiments.recorder import Attempt

GIVE_UP_AFTER = 3
"""Matches of one cell lost in a row. The rest of the cell is then left for another run."""

_CHUNK_S = 0.25
_MAX_CHUNK = 500
_FIRST_RETRY_S = 0.5

Results = list[tuple[Trial, Attempt]]


class TrialQueue:
    """The trials that one lane has yet to start."""

    def __init__(self, plan: Plan, tally: TrialCounts, lane: str) -> None:
        self._tally, self._lost_in_a_row = tally, Counter[str]()
        trials = plan.trials([cell for cell in plan.cells if cell.lane == lane])
        self._trials = (t for t in trials if not (tally.is_finished(t) or self._is_left(t.cell)))

    def _is_left(self, cell: Cell) -> bool:
        # Losses that workers hand in come in any order, which must not decide what is played.
        can_work = cell.lane == "scripted" and self._tally.counts[cell.id].finished
        return self._lost_in_a_row[cell.id] >= GIVE_UP_AFTER and not can_work

    def take(self, count: int) -> list[Trial]:
        return list(islice(self._trials, count))

    def note(self, trial: Trial, attempt: Attempt) -> None:
        """Matches that are lost in every run must not bar the way to those behind them."""
        if attempt.trouble:
            self._lost_in_a_row[trial.cell.id] += not self._tally.is_lost(trial)
        elif self._lost_in_a_row:
            self._lost_in_a_row.pop(trial.cell.id, None)


class BatchExecutor:
    def __init__(
        self, study: Study, backlog: TrialQueue, stage: TrialRunner, workers: Workers
    ) -> None:
        self._study, self._backlog, self._stage, self._workers = study, backlog, stage, workers
        self.under_way: dict[Future[Any], list[Trial]] = {}
        self._size = 1
        self._suspects: deque[Trial] = deque()
        """Trials whose worker died. Each is played alone, to find the one that kills it."""
        self._on_trial: Future[Any] | None = None

    def fill(self) -> None:
        if self._suspects and not self.under_way:
            self._on_trial = self._submit([self._suspects.popleft()])
        while (
            not (self._suspects or self._on_trial) and len(self.under_way) < self._workers.capacity
        ):
            if not (trials := self._backlog.take(self._size)):
                return
            self._submit(trials)

    def _submit(self, trials: list[Trial]) -> Future[Any]:
        recipes = {trial.cell.id: self._study.recipes[trial.cell.id] for trial in trials}
        listed = [(trial.cell.id, trial.repeat, trial.seed) for trial in trials]
        future = self._workers.submit(Chunk(self._stage.signer, recipes, listed))
        self.under_way[future] = trials
        return future

    def collect(self, future: Future[Any]) -> Results:
        trials, was_alone = self.under_way.pop(future), future is self._on_trial
        self._on_trial = None
        try:
            attempts, seconds, warnings = self._workers.result(future)
        except Crashed:
            if not was_alone:
                self._suspects += trials
                return []
            cell, repeat, seed = trials[0]
            recipe, trouble = self._study.recipes[cell.id], "it killed the process that played it"
            attempts = [self._stage.write_off(recipe, repeat, seed, trouble)]
        else:
            fitting = int(_CHUNK_S * len(trials) / max(seconds, 1e-6))
            self._size = max(1, min(fitting, 2 * self._size, _MAX_CHUNK))
            for warning in warnings:
                logger.warning("%s", warning)
        results = list(zip(trials, attempts, strict=True))
        for result in results:
            self._backlog.note(*result)
        return results


class ThreadedExecutor:
    def __init__(
        self,
        study: Study,
        backlog: TrialQueue,
        stage: TrialRunner,
        switchboard: CallLimiter,
        halt: Halt,
    ) -> None:
        self._study, self._backlog, self._stage = study, backlog, stage
        self._switchboard, self._halt = switchboard, halt
        self.under_way: dict[Future[Any], Trial] = {}
        self._threads = ThreadPoolExecutor(study.limits.concurrency, "arena-match")
        self.close: Callable[[], None] = self._threads.shutdown

    def fill(self) -> None:
        for trial in self._backlog.take(self._study.limits.concurrency - len(self.under_way)):
            self._stage.prepare(self._study.recipes[trial.cell.id])
            self.under_way[self._threads.submit(self._play, trial)] = trial

    def _play(self, trial: Trial) -> list[Attempt]:
        """Every attempt at one match. One that the run's stopping cut off is not an attempt."""
        recipe, attempts = self._study.recipes[trial.cell.id], []
        attend = partial(self._switchboard.attend, trial.tag)
        for retry in range(self._study.limits.retries + 1):
            if retry and self._halt.wait(_FIRST_RETRY_S * 4 ** (min(retry, 5) - 1)):
                break
            attempt, is_outage = self._stage.play(recipe, trial.repeat, trial.seed, attend)
            if is_outage and self._halt.is_set():
                break
            attempts.append(attempt)
            if not is_outage:
                break
        return attempts

    def collect(self, future: Future[Any]) -> Results:
        trial, attempts = self.under_way.pop(future), future.result()
        if attempts:
            self._backlog.note(trial, attempts[-1])
        return [(trial, attempt) for attempt in attempts]
