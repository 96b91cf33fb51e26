"""Doing the work that the store does not hold yet."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from reports.console import err, progress_bar
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays, Store
from reports.reproduce.work import Cell, Work, perform, unsolved
from reports.running.pool import Pool
from reports.running.process import Failure
from training.requirements import require

_SECONDS_BETWEEN_LINES = 10  # where standard error is a log, progress is a line this often in place of a bar


class CellLost(RuntimeError):
    """The process that trained a cell ended without an answer."""


def carry_out(plans: Sequence[Plan], store: Store, jobs: int | None, scheduler: str | None) -> dict[str, Arrays]:
    """Train the cells, then solve for their exact columns. Return every result by its name."""
    cells = [cell for plan in plans for cell in plan.cells]
    with closing(Pool()) as pool:
        session = _Session(pool, store, scheduler)
        # The largest go first, so that no worker is left alone with one at the end.
        untrained = session.load_saved(sorted(cells, key=lambda cell: -cell.channels * cell.kernel_size))
        if cells:
            err.print(f"cells: {len(session.done)} already in {store.folder}, {len(untrained)} to train")
        if untrained:
            streams = _gpu_streams(cells[0].device) if scheduler is None else 0
            if streams:  # On one GPU threads overlap, where processes would only take turns.
                session.compute("training", untrained, min(jobs or streams, streams), in_threads=True)
            else:
                session.compute("training", untrained, jobs)

        solves = session.load_saved(_exact_work(plans, session.done))
        if solves:
            err.print(f"exact values: {len(solves)} to solve")
            session.compute("solving", solves, jobs)
    return session.done


def _exact_work(plans: Sequence[Plan], done: Mapping[str, Arrays]) -> list[Work]:
    """Return the optima and then the induced norms of the trained predictors, each with the largest kernels first."""
    optima = [optimum for plan in plans for optimum in reversed(plan.optima)]
    norms = [norm for plan in plans for norm in plan.all_norms(done)]
    return [*optima, *sorted(norms, key=lambda norm: -norm.kernel_size)]


class _Session:
    """The results of one command, by name, whether they come from the store or from the workers."""

    def __init__(self, pool: Pool, store: Store, scheduler: str | None) -> None:
        self.pool, self.store, self.scheduler = pool, store, scheduler
        self.done: dict[str, Arrays] = {}

    def load_saved(self, works: Iterable[Work]) -> list[Work]:
        """Take what the store holds, and return the rest of the work, without repeats."""
        distinct = {work.name: work for work in works}
        for name in distinct:
            saved = self.store.load(name)
            if saved is not None:
                self.done[name] = saved
        return [work for name, work in distinct.items() if name not in self.done]

    def compute(self, phase: str, works: Sequence[Work], jobs: int | None, in_threads: bool = False) -> None:
        """Do the work and show its progress. Each result is saved as it arrives, unless it is a failed solve."""
        finished, last_printed = 0, -math.inf

        def show(work: Work, note: str) -> None:
            nonlocal last_printed
            line = f"{phase}: {finished} of {len(works)} done; {work}: {note}"
            update(completed=finished, description=line)
            if not err.is_terminal and time.monotonic() >= last_printed + _SECONDS_BETWEEN_LINES:
                last_printed = time.monotonic()
                err.print(line)

        results = self.pool.as_finished(
            perform, works, jobs=jobs, scheduler=self.scheduler, on_note=show, in_threads=in_threads
        )
        with progress_bar(phase, len(works)) as update, closing(results):
            for work, result in results:
                arrays = _failed(work, result) if isinstance(result, Failure) else result
                self.done[work.name] = arrays
                if "problem" not in arrays:
                    self.store.save(work.name, arrays)
                finished += 1
                show(work, "finished")


def _failed(work: Work, failure: Failure) -> Arrays:
    """A table can do without one exact value, but not without a cell."""
    if failure.error:
        raise failure.error
    why = f"{failure.message}. If memory ran out, fewer --jobs need less"
    if isinstance(work, Cell):
        raise CellLost(f"the cell {work} was lost: {why}. Finished cells are saved, and the same command resumes.")
    return unsolved(why)


def _gpu_streams(device: str) -> int:
    """Return how many cells the device trains side by side, or 0 for a CPU. Refuse a bad one before a worker starts."""
    require("torch")
    if device == "cpu":
        return 0
    from training.engine.graphs import STREAMS
    from training.engine.trainer import choose_device

    return STREAMS if choose_device(device).type == "cuda" else 0
