"""One worker process, from both sides. It gets pickled (function, task) pairs, and sends notes and then an answer."""

import contextlib
import faulthandler
import gc
import os
import pickle
import queue
import re
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

Tell: TypeAlias = Callable[[Any], None]
"""How a task reports on its progress."""

# Ctrl-C reaches the whole process group, and it is the parent's to handle.
_START = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from {__name__} import serve; serve()"
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ALLOCATIONS = 50_000  # between collections: Python's 700 spends a second or two on the modules of torch and sympy
_READY = b"ready\n"
_stack_descriptor = 2  # the file descriptor that gets the stack of a crash or of a timeout


@dataclass(frozen=True)
class Failure:
    """In place of a task's value: the `error` that it raised, or else how its process ended, and its last `note`."""

    message: str
    traceback: str = ""
    error: Exception | None = None
    note: Any = None
    timed_out: bool = False


class Process:
    """The parent's side of a worker. The child runs `serve`."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="convcost-", ignore_cleanup_errors=True)
        self._ready = False
        self._stack_file = Path(self._scratch.name, "stack")
        self._stack_file.touch()
        settings = {"HYPOTHESIS_STORAGE_DIRECTORY": self._scratch.name, "PYTHONHASHSEED": "0"}
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, self._stack_file],  # -P: a training.py in this folder is not ours
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | settings,
        )

    def ask(self, function: Callable[..., Any], task: Any, tell: Tell) -> Any:
        """Return function(task, tell) from the child, or a `Failure`."""
        note = None
        for is_answer, value in self._replies(pickle.dumps((function, task))):
            if is_answer:
                return value
            note = value
            tell(note)
        status, stack = self.child.wait(), self._stack_file.read_text(errors="replace")
        if limit := re.search(r"Timeout \((.*?)\)!", stack):
            return Failure(
                f"its time limit of {limit[1]} came first; --timeout allows longer", stack, note=note, timed_out=True
            )
        how = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
        return Failure(f"its process {how}", stack, note=note)

    def _replies(self, request: bytes) -> Iterator[tuple[bool, Any]]:
        assert self.child.stdin is not None
        assert self.child.stdout is not None
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):  # it has died
            pickle.dump(request, self.child.stdin)
            self.child.stdin.flush()
            if not self._ready:  # Python may print a banner as it starts, so read on until `serve` speaks
                self._ready = any(line.endswith(_READY) for line in self.child.stdout)
            while True:
                yield pickle.load(self.child.stdout)

    def close(self) -> None:
        with contextlib.suppress(OSError), self._scratch, self.child:  # leaving closes the pipes, and waits
            self.child.kill()


def time_limit(seconds: float) -> None:
    """End this worker if its task goes on for this much longer. It needs no interpreter lock, so it stops C too."""
    faulthandler.dump_traceback_later(seconds, file=_stack_descriptor, exit=True)


def serve() -> None:
    """Answer on standard output what comes on standard input. What a task prints goes to standard error."""
    global _stack_descriptor
    gc.set_threshold(_ALLOCATIONS)
    # The pipes move to private descriptors, so that a task that reads or prints cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    _stack_descriptor = os.open(sys.argv.pop(), os.O_WRONLY)
    faulthandler.enable(_stack_descriptor)
    if hasattr(os, "register_at_fork"):  # a task's own children must not hold the pipe open once this process dies
        os.register_at_fork(after_in_child=lambda: os.dup2(2, replies.fileno()))
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(requests))
        os._exit(0)  # the parent has gone

    def send(value: Any, is_answer: bool = False) -> None:
        replies.write(pickle.dumps((is_answer, value)))
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    replies.write(_READY)
    while request := waiting.get():
        try:
            function, task = pickle.loads(request)
            send(function(task, send), is_answer=True)
        except Exception as error:
            stack = traceback.format_exc()
            error.add_note(f"In a worker process:\n{stack}")
            send(Failure(f"{type(error).__name__}: {error}", stack, error), is_answer=True)
        faulthandler.cancel_dump_traceback_later()
