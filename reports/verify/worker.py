"""The process in which claims run, so that one that hangs or crashes the interpreter takes nothing else with it."""

import faulthandler
import functools
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

import msgspec

from reports.checking.encoding import decode
from reports.checking.evaluation import check_claim, describe, replay_claim
from reports.verify import exhibits
from reports.verify.discovery import Collection, own_claims, shipped_claims
from reports.verify.jobs import CORRECTION, Done, Failed, Job, Trying
from theory.errors import InvalidInput

_LOADING_SECONDS = 60  # a short --timeout is for the claims, not for imports and pictures


def serve() -> None:
    """Answer jobs from standard input on standard output. What a claim prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(replies)
    if hasattr(os, "register_at_fork"):  # a claim's own children must not hold the pipe open once this process dies
        os.register_at_fork(after_in_child=lambda: os.dup2(2, replies.fileno()))
    _draw_from_the_seed_alone()

    def send(message: Trying | Done | Failed) -> None:
        replies.write(msgspec.json.encode(message) + b"\n")
        replies.flush()

    def watch(seconds: float) -> None:
        # This watchdog needs no interpreter lock, so it also ends a loop inside Arb or LAPACK.
        faulthandler.dump_traceback_later(seconds, file=replies, exit=True)

    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    while job := jobs.get():
        try:
            watch(max(job.profile.timeout, _LOADING_SECONDS))
            if job.kind in ("check", "replay"):
                _collection(tuple(job.sources.items()))
                watch(job.profile.timeout)
            send(_work(job, send))
        except Exception as error:
            message = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
            send(Failed(message=message, traceback="".join(traceback.format_exception(error))))
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: BinaryIO, jobs: queue.SimpleQueue[Job]) -> None:
    for line in requests:
        jobs.put(msgspec.json.decode(line, type=Job))
    os._exit(0)  # the runner has gone


def _draw_from_the_seed_alone() -> None:
    """Keep Hypothesis from mixing in the constants of whichever modules this process happens to have imported.

    It has no setting for that. If the name below changes, this does nothing, and only repeatability suffers.
    """
    providers: Any = sys.modules.get("hypothesis.internal.conjecture.providers")
    if hasattr(providers, "_get_local_constants") and hasattr(providers, "_local_constants"):
        providers._get_local_constants = lambda: providers._local_constants


@functools.cache
def _collection(sources: tuple[tuple[str, str], ...]) -> Collection:
    if not sources:
        return shipped_claims()
    sys.dont_write_bytecode = True  # no __pycache__ in the user's folder
    return own_claims(dict(sources))


def _work(job: Job, send: Callable[[Trying], None]) -> Done:
    if job.kind not in ("list", "check", "replay"):
        return Done(**{job.kind: getattr(exhibits, job.kind)(job.profile, job.seed)})
    found = _collection(tuple(job.sources.items()))
    if job.kind == "list":
        return Done(results=[*(describe(claim, "inconclusive") for claim in found.claims.values()), *found.broken])
    claim = found.claims[job.id.removesuffix(CORRECTION)]
    if job.kind == "check":
        return Done(results=[check_claim(claim, job.profile, job.seed, lambda case: send(Trying(case)))])
    if job.id.endswith(CORRECTION):
        if claim.correction is None:
            raise InvalidInput(f"{claim.id} has no correction")
        claim = claim.correction
    return Done(results=[replay_claim(claim, job.profile, {name: decode(item) for name, item in job.input.items()})])
