"""`convcost verify` as its users run it, on claim files of their own."""

import errno
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from typer.testing import CliRunner

from reports.cli import application
from reports.records.report import read_report
from reports.views.files import write_report

BIN = Path(sys.executable).parent
SAMPLE = Path(__file__).parents[2] / "samples" / "report-v2.json"
FILES = ["junit.xml", "report.html", "report.json", "report.md"]
HEADER = """
import os, pathlib, re, time
import numpy as np
from hypothesis import strategies as st
from reports import Correction, at_most, claim, strategies
N = {"n": st.integers(0, 10**6)}
"""
TRUE = """
@claim("true", statement="s", inputs=lambda D: {"w": strategies.signals(D)}, mutants={"m": {"c": 0.5}})
def _(w, c=1): return at_most(np.abs(w).max(), c * np.abs(w).sum())
"""
EVERY_FAULT = """
@claim("dies-while-shrinking", statement="s", inputs=N)
def _(n): return os._exit(0) if "seen" in globals() else n < 9 or bool(globals().update(seen=n))
@claim("correction-dies", statement="s", witnesses=[{}], correction=Correction("t", lambda: os._exit(0)))
def _(): return False
@claim("skips", statement="s", examples=[{}])
def _(): __import__("pytest").skip("not today")
@claim("dies", statement="s", examples=[{"n": 6}])
def _(n): os._exit(0)
@claim("false", statement="s", inputs={"x": st.floats(0, 1)})
def _(x):
    print("noise from a check")
    return at_most(x, 1 / 3, tol=0)
@claim("crashes", statement="s", inputs=N)
def _(n): return 1 // (n < 9) > 0
@claim("too-few", statement="s", inputs={"n": st.booleans()})
def _(n): return True
@claim("survivor", statement="s", inputs=N, mutants={"just as true": lambda n: True})
def _(n): return True
@claim("miscorrected", statement="s", witnesses=[{"n": 1}], correction=Correction("t", {"top": 5}, inputs=N))
def _(n, top=0): return n <= top
"""


def write_claims(folder, text):
    (folder / "my claims.py").write_text(HEADER + text)
    return ["verify", "--claims", "my claims.py"]


def invoke(*arguments):
    return CliRunner().invoke(application(), list(map(str, arguments)))


def start(folder, *command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.Popen(
        [BIN / command[0], *command[1:]], cwd=folder, env=environment, start_new_session=True, **pipes
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def research_folder(folder):
    """Give a folder modules of its own that bear this package's names."""
    (folder / "reports").mkdir()
    for name in ("training.py", "reports/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")


def test_each_fault_fails_the_run_and_stops_no_other_claim(tmp_path, monkeypatch):
    research_folder(tmp_path)
    with start(tmp_path, "convcost", *write_claims(tmp_path, EVERY_FAULT + TRUE), "--jobs=2") as process:
        printed, messages = process.communicate()
    assert process.returncode == 1
    assert "noise from a check" in messages
    assert "noise" not in printed
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {"my claims.py", "training.py", "reports/__init__.py", *(f"convcost-report/{f}" for f in FILES)}

    results = {result.id: result for result in read_report(tmp_path / "convcost-report" / "report.json").claims}
    assert [(id, result.outcome, result.passed) for id, result in results.items()] == [
        ("dies-while-shrinking", "refuted", False),
        ("correction-dies", "refuted", False),
        ("skips", "skipped", True),
        ("dies", "error", False),
        ("false", "refuted", False),
        ("crashes", "error", False),
        ("too-few", "inconclusive", False),
        ("survivor", "holds", False),
        ("miscorrected", "refuted", False),
        ("true", "holds", True),
    ]
    assert [results[id].counterexample.input for id in ("dies", "crashes")] == [{"n": 6}, {"n": 9}]
    suite = ElementTree.parse(tmp_path / "convcost-report" / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["10", "5", "3"]

    monkeypatch.chdir(tmp_path)
    before = (tmp_path / "convcost-report" / "report.json").read_bytes()
    for failure in (results["false"], results["miscorrected"].correction):
        assert f"Replay: {failure.replay}\n" in printed
        replayed = invoke(*shlex.split(failure.replay)[1:], "--json")
        (again,) = json.loads(replayed.stdout)["claims"]
        assert (replayed.exit_code, again["outcome"]) == (1, "refuted")
        assert again["counterexample"]["input"] == failure.counterexample.input
    assert (tmp_path / "convcost-report" / "report.json").read_bytes() == before


def test_a_check_that_hangs_is_inconclusive_and_its_input_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hangs = """
@claim("hangs", statement="s", examples=[{"n": 5}])
def _(n): return bool(re.match("(a*)*b", "a" * 99))  # inside C, holding the interpreter lock
"""
    assert invoke(*write_claims(tmp_path, hangs), "--timeout=1").exit_code == 1
    (result,) = read_report(tmp_path / "convcost-report" / "report.json").claims
    assert (result.outcome, result.counterexample.input) == ("inconclusive", {"n": 5})
    assert "time limit of 1 s" in result.message
    assert "my claims.py" in result.traceback


def test_a_seed_fixes_the_inputs_whatever_ran_before(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "constants.py").write_text(f"MANY = {list(range(5000, 9000, 7))}")
    command = write_claims(
        tmp_path,
        """
@claim("first", statement="s", examples=[{}])
def _(): return bool(__import__("constants").MANY)
@claim("drawn", statement="s", inputs=N)
def _(n):
    with open("drawn", "a") as log: print(n, file=log)
    return True
""",
    )

    def drawn(*arguments):
        assert invoke(*command, "--jobs=1", *arguments).exit_code == 0
        numbers = Path("drawn").read_text()
        Path("drawn").unlink()
        return numbers

    assert drawn("--seed=1") == drawn("--seed=1", "drawn") != drawn("--seed=2", "drawn")


def test_a_file_runs_the_claims_of_its_own_modules_and_not_those_of_the_paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more.py").write_text(HEADER + TRUE)
    text = """
import more, reports.paper.section_2_network.lemmas_2_3
from reports.paper.section_3_one_input.theorem_4 import *
from reports.paper.section_3_one_input.theorem_4 import one_channel_suffices
claim("theorem-4", statement="My own reading.", examples=[{}])(one_channel_suffices.check)
"""
    listed = json.loads(invoke(*write_claims(tmp_path, text), "--list", "--json").stdout)
    assert [(row["id"], row["statement"]) for row in listed] == [("true", "s"), ("theorem-4", "My own reading.")]


def test_ids_choose_claims_of_the_paper(tmp_path):
    listed = invoke("verify", "--list", "--json", "Lemma-7", "eq-3", "kkt-[12]")
    assert [row["id"] for row in json.loads(listed.stdout)] == [
        "eq-3",
        *(f"lemma-7-{rest}" for rest in ("l2-lower", "l2-upper", "l1-lower", "l1-upper", "no-ceiling", "2d")),
        "lemma-7-one-channel-2d",
        "kkt-1",
        "kkt-2",
    ]
    misspelt = invoke("verify", "theorem4", "--out", tmp_path / "out")
    assert misspelt.exit_code == 2
    assert "Did you mean theorem-4" in misspelt.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        ("\nundefined_name", [], "my claims.py, line 8: NameError"),
        ("import pytest; pytest.importorskip('no_such_module')", [], "line 7: Skipped: could not import"),
        ("def (", [], "SyntaxError"),
        ("", [], "holds no claim"),
        (TRUE + TRUE, [], "two claims have the id true"),
        (TRUE, ["--claims", "absent.py"], "absent.py: No such file"),
        (TRUE, ["--out", "my claims.py/below"], "cannot write a report"),
        (TRUE, ["--timeout", "nan"], "positive"),
        (TRUE, ["true", "--replay", "{w: 1}"], "single quotes"),
        (TRUE, ["true", "--replay", '{"w": {"pickle": 1}}'], "not a stored value"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, monkeypatch, text, arguments, words):
    monkeypatch.chdir(tmp_path)
    result = invoke(*write_claims(tmp_path, text), *arguments)
    assert result.exit_code == 2
    assert words in result.stderr
    assert os.listdir(tmp_path) == ["my claims.py"]


@pytest.mark.parametrize(("jobs", "number", "earlier"), [(1, signal.SIGTERM, False), (2, signal.SIGINT, True)])
def test_an_interrupted_run_leaves_a_partial_report_any_whole_one_and_no_process(tmp_path, jobs, number, earlier):
    folder = tmp_path / "convcost-report"
    if earlier:
        write_report(read_report(SAMPLE), folder)
        before = contents(folder)
    endless = """
@claim("endless", statement="s", examples=[{}])
def _():
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(600)
"""
    with start(tmp_path, "convcost", *write_claims(tmp_path, TRUE + endless), f"--jobs={jobs}") as process:
        assert process.stderr.readline() == "[1/2] true: holds\n"
        pid = int(wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        os.killpg(process.pid, number)  # as a terminal sends Ctrl-C
        printed, messages = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in messages
    assert has_ended(pid)
    if earlier:
        assert contents(folder) == before
        folder /= "partial"
    report = read_report(folder / "report.json")
    assert (report.partial, report.unfinished, [result.id for result in report.claims]) == (True, ["endless"], ["true"])
    for view in (printed, *((folder / name).read_text() for name in FILES if name != "report.json")):
        assert "Partial report" in view


@pytest.mark.parametrize("arguments", [["--list"], ["--jobs=2"]])
def test_sigterm_to_the_command_alone_stops_a_worker_that_holds_the_interpreter_lock(tmp_path, arguments):
    stuck = 'pathlib.Path("pid").write_text(str(os.getpid()))\nre.match("(a*)*b", "a" * 99)'
    with start(tmp_path, "convcost", *write_claims(tmp_path, stuck), *arguments) as process:
        pid = int(wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        process.terminate()
        assert process.wait(timeout=30) == 130
        assert has_ended(pid)
        assert "Traceback" not in process.stderr.read()


def test_a_failed_write_leaves_the_previous_report_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_report(read_report(SAMPLE), tmp_path / "out")
    before = contents(tmp_path / "out")
    room = iter(range(2))

    def fill_the_disk(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    result = invoke(*write_claims(tmp_path, TRUE), "--out", "out")
    assert result.exit_code == 2
    assert "No space left" in result.stderr
    assert "1 holds" in result.stdout
    assert contents(tmp_path / "out") == before


def test_a_users_own_report_is_refused_before_any_claim_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("report.md").write_text("My notes")
    result = invoke(*write_claims(tmp_path, "open('ran', 'w')" + TRUE), "--out", ".")
    assert result.exit_code == 2
    assert "report.md was not written by convcost" in result.stderr
    assert sorted(os.listdir()) == ["my claims.py", "report.md"]


def test_a_run_of_chosen_claims_keeps_a_fuller_report_and_a_whole_run_replaces_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_report(read_report(SAMPLE), tmp_path / "out")
    before = contents(tmp_path / "out")
    command = [*write_claims(tmp_path, 'claim("c", statement="s", examples=[{}])(lambda: True)'), "--out", "out"]
    assert f"Report: {Path('out/partial/report.html')}" in invoke(*command, "c").stderr
    assert contents(tmp_path / "out") == before
    assert invoke(*command).exit_code == 0
    assert [result.id for result in read_report(tmp_path / "out" / "report.json").claims] == ["c"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on the loopback interface, started as the manual says, in a research folder."""
    pytest.importorskip("distributed")
    folder = tmp_path / "cluster"
    folder.mkdir()
    research_folder(folder)
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "where",
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([BIN / "dask", *command, *common], cwd=folder, **quiet) for command in commands]
    try:
        where = wait_for(lambda: (folder / "where").exists() and (folder / "where").read_text().endswith("}"))
        yield where and json.loads((folder / "where").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_loses_nothing_and_counts_nothing_twice_when_a_worker_is_killed(tmp_path, cluster):
    address, workers = cluster
    claims = f"""
def check(n):
    marker = pathlib.Path({str(tmp_path / "pids")!r})
    if n == 3 and not marker.exists():
        marker.write_text(f"{{os.getppid()}} {{os.getpid()}}")
        time.sleep(600)
    return True
for n in range(8):
    claim(f"c{{n}}", statement="s", examples=[{{"n": n}}])(check)
"""
    with start(tmp_path, "convcost", *write_claims(tmp_path, claims), "--scheduler", address) as process:
        pids = wait_for(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text())
        victim, child = map(int, pids.split())
        next(worker for worker in workers if worker.pid == victim).kill()
        _, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    report = read_report(tmp_path / "convcost-report" / "report.json")
    assert [(result.id, result.outcome, result.cases) for result in report.claims] == [
        (f"c{n}", "holds", 1) for n in range(8)
    ]
    assert messages.count(": holds") == 8
    wait_for(lambda: has_ended(child))
    survivor = next(worker for worker in workers if worker.pid != victim)
    assert not [child for child in psutil.Process(survivor.pid).children() if "serve()" in " ".join(child.cmdline())]
