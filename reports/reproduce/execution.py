"""Doing the work that the store does not hold yet."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TypeVar

from reports.console import err, progress_bar
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays, Store
from reports.reproduce.work import Cell, Work, perform, unsolved
from reports.running.pool import Pool
from reports.running.process import Failure
from training.requirements import require

W = TypeVar("W", bound=Work)

_SECONDS_BETWEEN_LINES = 10  # of progress, where standard error is a log and cannot show a bar


class CellLost(RuntimeError):
    """The process that trained a cell ended without an answer."""


def carry_out(plans: Sequence[Plan], store: Store, jobs: int | None, scheduler: str | None) -> dict[str, Arrays]:
    """Train the cells, then solve for their exact columns. Return every result by its name."""
    done: dict[str, Arrays] = {}

    def missing(works: Iterable[W]) -> list[W]:
        distinct = {work.name: work for work in works}
        done.update({name: saved for name in distinct if (saved := store.load(name)) is not None})
        return [work for name, work in distinct.items() if name not in done]

    def finish(what: str, works: Sequence[Work], jobs: int | None, in_threads: bool = False) -> None:
        count, printed = 0, -math.inf

        def show(work: Work, note: str) -> None:
            nonlocal printed
            line = f"{what}: {count} of {len(works)} done; {work}: {note}"
            update(completed=count, description=line)
            if not err.is_terminal and time.monotonic() >= printed + _SECONDS_BETWEEN_LINES:
                printed = time.monotonic()
                err.print(line)

        results = pool.as_finished(perform, works, jobs=jobs, scheduler=scheduler, on_note=show, in_threads=in_threads)
        with progress_bar(what, len(works)) as update, closing(results):
            for work, result in results:
                done[work.name] = arrays = _failed(work, result) if isinstance(result, Failure) else result
                if "problem" not in arrays:
                    store.save(work.name, arrays)
                count += 1
                show(work, "finished")

    # The largest go first, so that no worker is left alone with one at the end.
    cells = [cell for plan in plans for cell in plan.cells]
    untrained = missing(sorted(cells, key=lambda cell: -cell.channels * cell.kernel_size))
    if cells:
        err.print(f"cells: {len(done)} already in {store.folder}, {len(untrained)} to train")
    with closing(Pool()) as pool:
        if untrained:
            streams = _gpu_streams(cells[0].device) if scheduler is None else 0
            # On one GPU threads overlap, where processes would only take turns.
            finish("training", untrained, min(jobs or streams, streams) or jobs, in_threads=streams > 0)

        norms = [norm for plan in plans for cell in plan.cells for _, norm in plan.norms(cell, done[cell.name])]
        optima = [optimum for plan in plans for optimum in reversed(plan.optima)]
        exact: list[Work] = [*optima, *sorted(norms, key=lambda norm: -norm.kernel_size)]
        if solves := missing(exact):
            err.print(f"exact values: {len(solves)} to solve")
            finish("solving", solves, jobs)
    return done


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
