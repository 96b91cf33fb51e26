"""Inside a worker process. It gets pickled (function, task) pairs, and sends back notes and then one answer."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
import traceback
from typing import Any, BinaryIO

READY = b"ready\n"
_last_words = 2  # the file descriptor that gets the stack of a crash or of a timeout


def time_limit(seconds: float) -> None:
    """End this process if its task goes on for this much longer. It needs no interpreter lock, so it stops C too."""
    faulthandler.dump_traceback_later(seconds, file=_last_words, exit=True)


def serve(last_words: str) -> None:
    """Answer on standard output what comes on standard input. What a task prints goes to standard error."""
    global _last_words
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    _last_words = os.open(last_words, os.O_WRONLY | os.O_APPEND)
    faulthandler.enable(_last_words)
    if hasattr(os, "register_at_fork"):  # a task's own children must not hold the pipe open once this process dies
        os.register_at_fork(after_in_child=lambda: os.dup2(2, replies.fileno()))

    def send(kind: str, value: Any) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    replies.write(READY)
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while request := waiting.get():
        try:
            function, task = pickle.loads(request)
            send("value", function(task, lambda note: send("note", note)))
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            send("error", error)
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)  # the parent has gone, however it went
