"""Hand tasks to worker processes, keeping each for the next task of its run and replacing those that die."""

import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from reports.running.worker import READY

Task = TypeVar("Task")
T = TypeVar("T")
Tell: TypeAlias = Callable[[Any], None]
"""How a task reports on its progress."""

# Ctrl-C reaches the whole process group, and it is the parent's to handle.
_START = """import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
import sys, reports.running.worker; reports.running.worker.serve(sys.argv[1])"""
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@dataclass(frozen=True)
class Died:
    """In place of the value of a task whose process ended: how, where Python was, and the task's last note."""

    message: str
    stack: str
    note: Any


class _Worker:
    def __init__(self, run: str) -> None:
        self.run, self.busy, self.ready = run, True, False
        self.scratch = tempfile.TemporaryDirectory(prefix="convcost-", ignore_cleanup_errors=True)
        self.last_words = Path(self.scratch.name, "last-words")
        self.last_words.touch()
        settings = {"HYPOTHESIS_STORAGE_DIRECTORY": self.scratch.name, "PYTHONHASHSEED": "0"}
        self.process = subprocess.Popen(
            # -P: a training.py or reports/ in this folder is not ours
            [sys.executable, "-P", "-c", _START, self.last_words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | settings,
        )

    def _replies(self, request: bytes) -> Iterator[tuple[str, Any]]:
        """Send a request, and yield what comes back for as long as the process lives."""
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            self.ready = self.ready or any(line.endswith(READY) for line in self.process.stdout)  # past any banner
            while True:
                yield pickle.load(self.process.stdout)

    def ask(self, request: bytes, tell: Tell) -> tuple[str, Any]:
        note = None
        for kind, value in self._replies(request):
            if kind != "note":
                return kind, value
            tell(note := value)
        status, stack = self.process.wait(), self.last_words.read_text(errors="replace")
        if limit := re.search(r"Timeout \((.*?)\)!", stack):
            message = f"stopped at the time limit, {limit[1]}; --timeout allows longer"
        else:
            message = "its process " + (f"was killed by signal {-status}" if status < 0 else f"exited with {status}")
        return "value", Died(message, stack, note)

    def dispose(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:  # closes the pipes, and waits
            pass
        self.scratch.cleanup()
        _workers.remove(self)


_workers: list[_Worker] = []
_ended_runs: set[str] = set()
_lock = threading.Lock()


def call(run: str, function: Callable[[Task, Tell], T], task: Task, tell: Tell = lambda note: None) -> T | Died:
    """Return function(task, tell) from one of the run's processes, or raise what it raised. Any thread may call."""
    request = pickle.dumps((function, task))
    with _lock:
        if run in _ended_runs:
            raise CancelledError
        for dead in [each for each in _workers if not each.busy and each.process.poll() is not None]:
            dead.dispose()
        worker = next((each for each in _workers if each.run == run and not each.busy), None)
        if worker is None:
            _workers.append(worker := _Worker(run))
        worker.busy = True
    kind = "interrupted"
    try:
        kind, value = worker.ask(request, tell)
    finally:
        with _lock:
            worker.busy = False
            if kind == "interrupted" or worker.process.poll() is not None:
                worker.dispose()
    if kind == "error":
        raise value
    result: T | Died = value
    return result


def end_run(run: str) -> None:
    """Stop this process's workers for a run, busy or not, and refuse its further tasks."""
    with _lock:
        _ended_runs.add(run)
        for worker in [each for each in _workers if each.run == run]:
            worker.process.kill()
            worker.process.wait()
            if not worker.busy:  # otherwise the thread that waits on it tidies up
                worker.dispose()
