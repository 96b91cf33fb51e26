"""Run independent tasks in processes on this machine, or on a Dask cluster."""

import uuid
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import joblib

Task = TypeVar("Task")
T = TypeVar("T")

_CONNECTION_SECONDS = 10


def as_finished(
    function: Callable[[Task], T],
    tasks: Sequence[Task],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
) -> Generator[tuple[Task, T], None, None]:
    """Yield (task, function(task)) once for each task, in the order in which they finish.

    `jobs` is the number of joblib workers: one a core by default, and 1 works in this process. They are threads if
    `threads` is set, for tasks that only wait. With `scheduler`, the address of a Dask scheduler, its workers do the
    work, and the tasks of a worker that dies are run again. Closing the generator abandons what is left.
    """
    if scheduler is not None:
        finished = _on_cluster(function, tasks, scheduler)
    else:
        workers = max(1, min(jobs or joblib.cpu_count(), len(tasks)))
        backend = "threading" if threads else "loky"
        pool = joblib.Parallel(workers, backend=backend, return_as="generator_unordered", batch_size=1)
        finished = pool(joblib.delayed(_numbered)(function, number, task) for number, task in enumerate(tasks))
    try:
        for number, value in finished:
            yield tasks[number], value
    finally:
        finished.close()


def _numbered(function: Callable[[Task], T], number: int, task: Task) -> tuple[int, T]:
    return number, function(task)


def _on_cluster(
    function: Callable[[Task], T], tasks: Sequence[Task], address: str
) -> Generator[tuple[int, T], None, None]:
    try:
        import distributed
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install "convcost[cluster]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        run = uuid.uuid4().hex
        futures = [
            client.submit(_numbered, function, number, task, key=f"convcost-{run}-{number}", priority=-number)
            for number, task in enumerate(tasks)
        ]
        for future in dask.as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()  # or the death of its worker would have it computed again
