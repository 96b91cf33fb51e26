"""The pool: independent tasks, each in a worker process with one thread, here or behind a Dask cluster's workers."""

import contextlib
import itertools
import logging
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

from reports.console import err
from reports.cores import core_count
from reports.running.process import Failure, Process, Tell
from theory.errors import InvalidInput

Task = TypeVar("Task")
T = TypeVar("T")

_CONNECTION_SECONDS = 10


class Pool:
    """Keeps its processes from task to task, replaces those that die, and leaves none behind once it is closed."""

    def __init__(self) -> None:
        self._idle: set[Process] = set()
        self._busy: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:  # the thread that waits on it tidies up
                process.child.kill()
            while self._idle:
                self._idle.pop().close()

    def call(self, function: Callable[[Task, Tell], T], task: Task, tell: Tell = lambda note: None) -> T | Failure:
        """Return function(task, tell) from a process on this machine. Any thread may call this."""
        with self._lock:
            if self._closed:
                raise CancelledError
            process = self._idle.pop() if self._idle else Process()
            self._busy.add(process)
        reusable = False
        try:
            answer: T | Failure = process.ask(function, task, tell)
            reusable = process.child.poll() is None
            return answer
        finally:
            with self._lock:
                self._busy.remove(process)
                if reusable and not self._closed:
                    self._idle.add(process)
                else:
                    process.close()

    def as_finished(
        self,
        function: Callable[[Task, Tell], T],
        tasks: Sequence[Task],
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        on_note: Callable[[Task, Any], None] = lambda task, note: None,
        in_threads: bool = False,
        from_both_ends: bool = False,
    ) -> Generator[tuple[Task, T | Failure], None, None]:
        """Yield (task, function(task, tell)) once for each task, as they finish. Leaving early closes the pool.

        `jobs` tasks run at a time, one a core by default, and what they `tell` goes to `on_note`, in any thread.
        `in_threads` keeps them in this process, where an abandoned task stops when it next tells something.
        `from_both_ends` has half of the workers start at the end of the list. Neighbouring tasks then tend to share a
        process, with its imports and its caches.
        With `scheduler`, Dask's workers start the processes, and the tasks of one that dies are run again.
        """
        if scheduler is not None:
            yield from _on_cluster(function, tasks, scheduler)
            return

        waiting, thread_numbers, this_thread = deque(tasks), itertools.count(), threading.local()

        def choose_an_end() -> None:
            from_the_back = from_both_ends and next(thread_numbers) % 2 == 1
            this_thread.take = waiting.pop if from_the_back else waiting.popleft

        def perform_next() -> tuple[Task, T | Failure]:
            task: Task = this_thread.take()

            def tell(note: Any) -> None:
                if self._closed:
                    raise CancelledError
                on_note(task, note)

            return task, function(task, tell) if in_threads else self.call(function, task, tell)

        threads = ThreadPoolExecutor(jobs or core_count(), initializer=choose_an_end)
        try:
            for future in as_completed([threads.submit(perform_next) for _ in tasks]):
                yield future.result()
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            self.close()
            raise
        finally:
            threads.shutdown()


def _on_cluster(
    function: Callable[[Task, Tell], T], tasks: Sequence[Task], address: str
) -> Generator[tuple[Task, T | Failure], None, None]:
    try:
        import distributed
    except ImportError:
        raise InvalidInput('--scheduler needs Dask: pip install "convcost[cluster]"') from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"no Dask scheduler answers at {address}: {error}") from None
    run, logger = uuid.uuid4().hex, logging.getLogger("distributed.client")
    with contextlib.ExitStack() as stack:
        stack.callback(setattr, logger, "disabled", logger.disabled)
        logger.disabled = True  # or it logs a page of tracebacks on losing its scheduler
        stack.enter_context(client)
        futures: dict[Any, Task] = {}
        try:
            # One pickle holds once what the tasks share. Unlike scattered data, it outlives the worker that has it.
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # that it is large
                batch = client.submit(bytes, pickle.dumps((function, tasks)), key=f"convcost-tasks-{run}")
            for n, task in enumerate(tasks):
                futures[client.submit(_call_numbered, run, batch, n, key=f"convcost-{run}-{n}", priority=-n)] = task
            if not client.nthreads():
                err.print(f"The cluster has no worker yet. Waiting for one: dask worker {address}")
            for future in dask.as_completed(list(futures), loop=client.loop):
                yield futures[future], future.result()
                future.release()  # or the death of its worker would have it computed again
        except (dask.KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster at {address} failed: {error}") from None
        finally:
            if client.status == "running":  # its workers outlive the run, and their processes must not
                with contextlib.suppress(OSError):
                    client.cancel(list(futures))
                    client.run(_end_run, run, on_error="ignore")


_pools: dict[str, Pool] = {}
"""On a Dask worker, the pool of each run. A closed one stays, to refuse tasks that come late."""


def _call_numbered(run: str, batch: bytes, number: int) -> Any:
    function, tasks = pickle.loads(batch)
    return _pools.setdefault(run, Pool()).call(function, tasks[number])


def _end_run(run: str) -> None:
    _pools.setdefault(run, Pool()).close()
