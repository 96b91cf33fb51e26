"""Doing the work that the store does not hold yet."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from reports.console import err, progress_bar
from reports.parallel import as_finished
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays, Store
from reports.reproduce.work import Work, perform
from training.requirements import require


def carry_out(plans: Sequence[Plan], store: Store, jobs: int | None, scheduler: str | None) -> dict[str, Arrays]:
    """Train the cells, then solve for their exact columns. Return every result by its name."""
    done: dict[str, Arrays] = {}

    def missing(works: Iterable[Work]) -> list[Work]:
        distinct = {work.name: work for work in works}
        done.update({name: saved for name in distinct if (saved := store.load(name)) is not None})
        return [work for name, work in distinct.items() if name not in done]

    def finish(what: str, works: list[Work], workers: int | None) -> None:
        results = as_finished(perform, works, jobs=workers, scheduler=scheduler)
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
        alone = scheduler is None and _uses_gpu(cells[0].device)
        finish("training", untrained, jobs or (1 if alone else None))

    norms = [norm for plan in plans for cell in plan.cells for _, norm in plan.norms(cell, done[cell.name])]
    optima = [optimum for plan in plans for optimum in reversed(plan.optima)]
    if unsolved := missing([*optima, *sorted(norms, key=lambda norm: -norm.kernel_size)]):
        err.print(f"exact values: {len(unsolved)} to solve")
        finish("solving", unsolved, jobs)
    return done


def _uses_gpu(device: str) -> bool:
    """Processes would only take turns on a GPU. This also refuses a bad device before any worker starts."""
    require("torch")
    from training.trainer import choose_device

    return choose_device(device).type == "cuda"
