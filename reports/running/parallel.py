"""Run independent tasks in processes on this machine, or on a Dask cluster."""

import contextlib
import logging
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import joblib

from reports.console import err
from theory.errors import InvalidInput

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
    cleanup: Callable[[], None] | None = None,
) -> Generator[tuple[Task, T], None, None]:
    """Yield (task, function(task)) once for each task, in the order in which they finish.

    `jobs` is the number of joblib workers: one a core by default, and 1 works in this process. They are threads if
    `threads` is set, for tasks that only wait. With `scheduler`, the address of a Dask scheduler, its workers do the
    work, and the tasks of a worker that dies are run again. Closing the generator abandons what is left.
    At the end, `cleanup` is called on each worker of a cluster, since those outlive the run.
    """
    if scheduler is not None:
        finished = _on_cluster(function, tasks, scheduler, cleanup)
    else:
        workers = max(1, min(jobs or joblib.cpu_count(), len(tasks)))
        backend = "threading" if threads else "loky"
        pool = joblib.Parallel(workers, backend=backend, return_as="generator_unordered", batch_size=1)
        finished = pool(joblib.delayed(_numbered)(function, number, task) for number, task in enumerate(tasks))
    try:
        for number, value in finished:
            yield tasks[number], value
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning, module="joblib")  # on the tasks abandoned
            finished.close()


def _numbered(function: Callable[[Task], T], number: int, task: Task) -> tuple[int, T]:
    return number, function(task)


@contextlib.contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    """Dask logs a page of tracebacks on losing its scheduler, which is reported here in one line."""
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _on_cluster(
    function: Callable[[Task], T], tasks: Sequence[Task], address: str, cleanup: Callable[[], None] | None
) -> Generator[tuple[int, T], None, None]:
    try:
        import distributed
    except ImportError:
        raise InvalidInput('--scheduler needs Dask: pip install "convcost[cluster]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"no Dask scheduler answers at {address}: {error}") from None
    with _quiet(logging.getLogger("distributed.client")), client:
        run = uuid.uuid4().hex
        futures = [
            client.submit(_numbered, function, number, task, key=f"convcost-{run}-{number}", priority=-number)
            for number, task in enumerate(tasks)
        ]
        try:
            if not client.nthreads():
                err.print(f"The cluster has no worker yet. Waiting for one: dask worker {address}")
            for future in dask.as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()  # or the death of its worker would have it computed again
        except (dask.KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster at {address} failed: {error}") from None
        finally:
            if cleanup is not None and client.status == "running":
                with contextlib.suppress(OSError):
                    client.cancel(futures)
                    client.run(cleanup, on_error="ignore")
