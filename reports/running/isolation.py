"""Hand jobs to worker processes, keeping each for the next job of its run and replacing those that die."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading

import msgspec

from reports.verify.jobs import Done, Failed, Job, Trying

# Ctrl-C reaches the whole process group, and it is the runner's to handle.
_START = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from reports.verify.worker import serve; serve()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_REPLIES = msgspec.json.Decoder(Trying | Done | Failed)


class _Worker:
    def __init__(self, run: str) -> None:
        self.run, self.busy = run, True
        self.scratch = tempfile.TemporaryDirectory(prefix="convcost-", ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],  # -P: a training.py or reports/ in this folder is not ours
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"HYPOTHESIS_STORAGE_DIRECTORY": self.scratch.name, "PYTHONHASHSEED": "0"},
        )

    def ask(self, job: Job) -> Done | Failed:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        with contextlib.suppress(OSError):  # if it has died, what follows says how
            self.process.stdin.write(msgspec.json.encode(job) + b"\n")
            self.process.stdin.flush()
        case, last_words = None, ""
        for line in self.process.stdout:
            try:
                reply: Trying | Done | Failed = _REPLIES.decode(line)
            except msgspec.DecodeError:
                if line.startswith(b"{") and line.endswith(b"}\n") and not last_words:
                    return Failed(message=f"its answer cannot be read: {line[:200]!r}")
                last_words += line.decode(errors="replace")
                continue
            if not isinstance(reply, Trying):
                return reply
            case = reply.case
        status = self.process.wait()
        if limit := re.search(r"Timeout \((.*?)\)!", last_words):
            message = f"stopped at the time limit, {limit[1]}; --timeout allows longer"
        else:
            message = "its process " + (f"was killed by signal {-status}" if status < 0 else f"exited with {status}")
        return Failed(message=message, traceback=last_words, case=case)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.scratch.cleanup()

    def close_pipes(self) -> None:
        with contextlib.suppress(OSError), self.process:
            pass


_workers: list[_Worker] = []
_ended_runs: set[str] = set()
_lock = threading.Lock()


def run_job(job: Job) -> Done | Failed:
    """Do a job in a worker process, within its profile's time limit. Any thread may call this."""
    with _lock:
        if job.run in _ended_runs:
            return Failed(message="the run has ended")
        worker = next((worker for worker in _workers if worker.run == job.run and not worker.busy), None)
        if worker is None:
            _workers.append(worker := _Worker(job.run))
        worker.busy = True
    reply = worker.ask(job)
    with _lock:
        worker.busy = False
        if worker.process.poll() is not None:
            _workers.remove(worker)
            worker.kill()
            worker.close_pipes()
    return reply


def end_run(run: str) -> None:
    """Stop this process's workers for a run, busy or not, and refuse its further jobs."""
    with _lock:
        _ended_runs.add(run)
        for worker in [worker for worker in _workers if worker.run == run]:
            worker.kill()
            if not worker.busy:  # otherwise the thread that waits on it tidies up
                _workers.remove(worker)
                worker.close_pipes()
