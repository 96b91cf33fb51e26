"""`convcost prove` and `convcost verify --prove`, with a tiny project in place of the shipped one."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from reports.cli import application
from reports.proving import compiler, sources
from reports.records.report import read_report
from reports.verify import runner

CLAIMS = """
from reports import Correction, claim
ONE = {"statement": "s", "examples": [{"n": 1}], "scope": "all"}
@claim("two", theorems=["doubled"], **ONE)
def _(n): return True
@claim("both", theorems=["doubled", "tripled"], **ONE)
def _(n): return True
@claim("mended", statement="s", witnesses=[{"n": 1}],
       correction=Correction("t", {"top": 5}, theorems=["doubled"], scope="all"))
def _(n, top=0): return n <= top
@claim("invented", theorems=["no_such"], **ONE)
def _(n): return True
"""


def invoke(*arguments):
    return CliRunner().invoke(application(), list(map(str, arguments)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def claims(monkeypatch):
    named = {"doubled": ["two", "both"]}
    monkeypatch.setattr(runner, "claims_by_theorem", lambda: named)
    return named


@pytest.fixture
def verify(tiny, tmp_path):
    (tmp_path / "claims.py").write_text(CLAIMS)

    def run(*arguments):
        done = invoke("verify", "--claims", tmp_path / "claims.py", "--out", tmp_path / "out", "--jobs", 1, *arguments)
        report = read_report(tmp_path / "out" / "report.json")
        return done.exit_code, report, {each.id: (each.correction or each).proof for each in report.claims}

    return run


def test_an_export_builds_alone_and_checks_without_being_touched(needs_coq, tiny, claims, tmp_path):
    folder = tmp_path / "my proofs"
    assert invoke("prove", "--export", folder).exit_code == 0
    subprocess.run(["make", "-j2"], cwd=folder, check=True, capture_output=True)
    audited = subprocess.run(["coqc", "-Q", ".", "Convcost", "Audit.v"], cwd=folder, check=True, capture_output=True)
    assert audited.stdout.strip() == b"Closed under the global context"

    before = contents(tmp_path)
    done = invoke("prove", folder, "--json")
    assert done.exit_code == 0, done.output
    theorems = [(each["name"], each["claim"], each["checked"]) for each in json.loads(done.stdout)["theorems"]]
    assert theorems == [("doubled", "two", True), ("tripled", None, True)]
    assert "proofs/Tripled.v: compiled" in done.stderr
    assert contents(tmp_path) == before


def test_failures_are_named_with_their_reasons(needs_coq, tiny, claims):
    claims["no_such"] = ["invented"]
    done = invoke("prove", tiny("proofs/Tripled.v", "now intros n ->. Qed.", "Admitted."))
    assert done.exit_code == 1
    assert "doubled  checked  two, both" in done.stdout
    assert "tripled:\n  it rests on an assumption: Tripled.tripled_proof" in done.stdout
    assert "no_such:\n  no file of statements defines it" in done.stdout
    assert "1 of 3 theorems checked" in done.stdout


@pytest.mark.parametrize("in_the_way", ["Makefile", "proofs/Tripled.v", "proofs", "Audit.v/notes.txt"])
def test_an_export_overwrites_nothing(tiny, tmp_path, write, in_the_way):
    folder = write(tmp_path / "mine", {in_the_way: "my own"})
    done = invoke("prove", "--export", folder)
    assert (done.exit_code, "nothing was written" in done.stderr) == (2, True)
    assert contents(folder) == {folder / in_the_way: b"my own"}


def test_the_shipped_export_needs_no_coq_and_can_be_repeated(tmp_path, monkeypatch, write):
    monkeypatch.setenv("PATH", "")
    write(tmp_path, {"notes.txt": "mine"})
    assert [invoke("prove", "--export", tmp_path).exit_code for _ in range(2)] == [0, 0]
    assert sources.Development(tmp_path).files == sources.Development().files
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("command", [["prove"], ["verify", "--prove"]])
def test_without_coq_the_install_command_is_given(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.chdir(tmp_path)
    done = invoke(*command)
    assert done.exit_code == 2
    assert "apt-get install coq libcoq-mathcomp-" in done.stderr


def test_a_missing_library_is_named(needs_coq, monkeypatch):
    monkeypatch.setattr(compiler, "PACKAGES", {"absent.library": ""})
    done = invoke("prove")
    assert done.exit_code == 2
    assert "mathcomp.absent.library" in done.stderr
    assert "apt-get install" in done.stderr


def test_without_prove_a_proof_is_shipped_and_an_invented_one_fails(verify, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, report, proofs = verify()
    statuses = {id: proof.status for id, proof in proofs.items()}
    assert statuses == {"two": "shipped", "both": "shipped", "mended": "shipped", "invented": "failed"}
    assert proofs["two"].statements == {"doubled": "(* Zero, doubled. *)\nDefinition doubled : Prop := double 0 = 0."}
    assert (status, [each.id for each in report.claims if not each.passed]) == (1, ["invented"])


def test_a_broken_proof_fails_only_the_claims_that_need_it(needs_coq, verify, write):
    write(sources.SHIPPED, {"proofs/Tripled.v": "Theorem tripled_proof : nonsense."})
    status, report, proofs = verify("--prove", "two", "both", "mended")
    assert {id: proof.status for id, proof in proofs.items()} == {
        "two": "checked",
        "both": "failed",
        "mended": "checked",
    }
    assert proofs["both"].message.startswith("tripled: proofs/Tripled.v, line 1")
    assert (status, "coq" in report.versions) == (1, True)
    assert verify("--prove", "two")[0] == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_compiler_and_no_folder(needs_coq, tmp_path, write, number):
    files = {"statements/S.v": "", "proofs/Slow.v": "Goal True. do 2000000000 idtac. Abort."}
    (scratch := tmp_path / "scratch").mkdir()
    start = "import reports.cli, reports.verify.runner as r; r.claims_by_theorem = dict; reports.cli.main()"
    command = [sys.executable, "-c", start, "prove", write(tmp_path / "slow", files)]
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 120
        while not (compilers := [child for child in process.children() if is_compiling_slow(child)]):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        process.send_signal(number)
        assert process.wait(60) == 130
    assert not compilers[0].is_running()
    assert list(Path(scratch).iterdir()) == []


def is_compiling_slow(process):
    try:
        return process.name() == "coqc" and "proofs/Slow.v" in process.cmdline()
    except psutil.NoSuchProcess:
        return False
