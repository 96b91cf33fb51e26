import importlib.util
import os
import pickle
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from reports.running.pool import Pool
from reports.running.process import Failure
from theory import InvalidInput

TASKS = """
import os, time

def square(n, tell):
    tell(n)
    if n < 0:
        os.kill(os.getpid(), -n)
    return n * n, os.getpid()

def run(code, tell):
    return eval(code)

def total(task, tell):
    return task[0] + task[1].sum()
"""


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    """A module that workers can import too, on a Python that prints a banner as it starts."""
    (tmp_path / "pool_tasks.py").write_text(TASKS)
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path(__file__).parents[3])]))
    yield __import__("pool_tasks")
    del sys.modules["pool_tasks"]


def test_each_task_is_answered_once_and_a_killed_worker_is_replaced(tasks):
    notes, numbers = [], [1, -signal.SIGTERM, 2, 3, 4]
    with closing(Pool()) as pool:
        answers = list(pool.as_finished(tasks.square, numbers, jobs=2, on_note=lambda *pair: notes.append(pair)))
    assert sorted(n for n, _ in answers) == sorted(numbers)
    assert sorted(notes) == [(n, n) for n in sorted(numbers)]
    results = dict(answers)
    assert results.pop(-signal.SIGTERM) == Failure("its process was killed by signal 15", note=-signal.SIGTERM)
    assert {n: square for n, (square, _) in results.items()} == {1: 1, 2: 4, 3: 9, 4: 16}
    assert not [pid for _, pid in results.values() if psutil.pid_exists(pid)]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_one_job_gives_torch_one_thread_whatever_the_environment_says(tasks, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("MKL_NUM_THREADS", "2")
    with closing(Pool()) as pool:
        ((_, threads),) = pool.as_finished(tasks.run, ["__import__('torch').get_num_threads()"], jobs=1)
    assert threads == 1


def test_an_exception_comes_back_and_leaving_early_stops_the_other_workers(tasks):
    before = psutil.Process().children()
    with closing(Pool().as_finished(tasks.run, ["time.sleep(600)", "1 / 0", "time.sleep(600)"], jobs=2)) as answers:
        _, failure = next(answers)
    assert isinstance(failure.error, ZeroDivisionError)
    assert "pool_tasks.py" in failure.traceback
    assert set(psutil.Process().children()) <= set(before)


def test_dask_is_sent_shared_data_once(tasks, monkeypatch):
    distributed = pytest.importorskip("distributed")
    sent, submit = [], distributed.Client.submit

    def counting(client, *arguments, **options):
        sent.append(len(pickle.dumps(arguments)))
        return submit(client, *arguments, **options)

    monkeypatch.setattr(distributed.Client, "submit", counting)
    data = np.ones(2**18)
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, closing(Pool()) as pool:
        work = [(n, data) for n in range(6)]
        answers = list(pool.as_finished(tasks.total, work, scheduler=cluster.scheduler_address))
    assert sorted((n, value) for (n, _), value in answers) == [(n, n + data.size) for n in range(6)]
    assert data.nbytes < sum(sent) < 1.1 * data.nbytes


def test_without_dask_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InvalidInput, match="pip install"):
        list(Pool().as_finished(print, [1], scheduler="unused"))


def test_from_both_ends_one_worker_takes_the_first_tasks_and_one_the_last():
    in_step = threading.Barrier(2, timeout=60)

    def take_turns(task, tell):
        in_step.wait()
        return threading.get_ident()

    workers = dict(Pool().as_finished(take_turns, range(6), jobs=2, in_threads=True, from_both_ends=True))
    assert workers[0] == workers[1] == workers[2] != workers[3] == workers[4] == workers[5]
