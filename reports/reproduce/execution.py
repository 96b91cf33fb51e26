"""Doing the work that the store does not hold yet."""

import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import TypeAlias, TypeVar

from reports.console import err, progress_bar
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays, Store
from reports.reproduce.work import Cell, Work, perform
from reports.running.parallel import as_finished
from training.requirements import require

W = TypeVar("W", bound=Work)
Results: TypeAlias = Generator[tuple[Work, Arrays], None, None]


def carry_out(plans: Sequence[Plan], store: Store, jobs: int | None, scheduler: str | None) -> dict[str, Arrays]:
    """Train the cells, then solve for their exact columns. Return every result by its name."""
    done: dict[str, Arrays] = {}

    def missing(works: Iterable[W]) -> list[W]:
        distinct = {work.name: work for work in works}
        done.update({name: saved for name in distinct if (saved := store.load(name)) is not None})
        return [work for name, work in distinct.items() if name not in done]

    def finish(what: str, works: Sequence[Work], results: Results | None = None) -> None:
        results = results or as_finished(perform, works, jobs=jobs, scheduler=scheduler)
        with progress_bar(what, len(works)) as update, closing(results):
            for count, (work, arrays) in enumerate(results, start=1):
                done[work.name] = arrays
                if "problem" not in arrays:
                    store.save(work.name, arrays)
                update(advance=1, description=f"{what}: {count} of {len(works)} done, last {work}")

    # The largest go first, so that no worker is left alone with one at the end.
    cells = [cell for plan in plans for cell in plan.cells]
    untrained = missing(sorted(cells, key=lambda cell: -cell.channels * cell.kernel_size))
    if cells:
        err.print(f"cells: {len(done)} already in {store.folder}, {len(untrained)} to train")
    if untrained:
        on_gpu = scheduler is None and _uses_gpu(cells[0].device)
        finish("training", untrained, _in_threads(untrained, jobs) if on_gpu else None)

    norms = [norm for plan in plans for cell in plan.cells for _, norm in plan.norms(cell, done[cell.name])]
    optima = [optimum for plan in plans for optimum in reversed(plan.optima)]
    exact: list[Work] = [*optima, *sorted(norms, key=lambda norm: -norm.kernel_size)]
    if unsolved := missing(exact):
        err.print(f"exact values: {len(unsolved)} to solve")
        finish("solving", unsolved)
    return done


def _in_threads(cells: Sequence[Cell], jobs: int | None) -> Results:
    """Train on one GPU, where threads overlap and processes would only take turns."""
    from training.engine.graphs import STREAMS

    abandoned = threading.Event()

    def go_on(epoch: int, running: int) -> None:
        if abandoned.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(min(jobs or STREAMS, STREAMS))
    try:
        futures = {pool.submit(cell.run, go_on): cell for cell in cells}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _uses_gpu(device: str) -> bool:
    """This also refuses a bad device before any worker starts."""
    require("torch")
    from training.engine.trainer import choose_device

    return choose_device(device).type == "cuda"
