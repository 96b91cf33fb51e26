"""The pytest plugin, in projects of other people."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

from typer.testing import CliRunner

from reports.cli import application

ROOT = Path(__file__).parent.parent
HELPERS = """
from reports import claim
@claim("imported", statement="s", examples=[{}])
def imported(): return False
def family(n):
    claim(f"made-{n}", statement="s", examples=[{}])(lambda: True)
"""
CLAIMS = """
import pytest
from hypothesis import strategies as st
from reports import at_most, claim
from reports.paper.section_3_one_input.theorem_4 import *
from .helpers import family, imported

N = {"n": st.integers(0, 10**6)}
@claim("false", statement="No number exceeds 8.", inputs=N)
def _(n): return at_most(n, 8)
@claim("survivor", statement="s", inputs=N, mutants={"just as true": lambda n: True})
def _(n): return True
@claim("true", statement="s", inputs=N)
def test_true(n): return at_most(0, n)
@claim("erratum", statement="s", witnesses=[{"n": 9}])
def _(n): return at_most(n, 8)
@claim("lacking", statement="s", examples=[{}], needs=["no_such_module"])
def _(): return False
for n in range(2):
    family(n)
def test_plain(): pass
"""


MARKED = """
import time
import pytest
from hypothesis import strategies as st
from reports import claim

ONCE, ABSENT = {"statement": "s", "examples": [{}]}, True
@pytest.mark.skip(reason="above")
@claim("skip-above", **ONCE)
def test_above(): return False
@claim("skip-below", **ONCE)
@pytest.mark.skipif("ABSENT", reason="below")
def _(): return False
@pytest.mark.xfail
@claim("xfail", **ONCE)
def _(): return False
@pytest.mark.xfail(strict=True)
@claim("xfail-strict", **ONCE)
def _(): return True
@pytest.fixture
def prepared(): globals()["READY"] = True
@pytest.mark.usefixtures("prepared")
@claim("with-fixture", **ONCE)
def _(): return READY
@claim("calls-skip", **ONCE)
def _(): pytest.importorskip("no_such_module")
@claim("calls-xfail", **ONCE)
def _(): pytest.xfail("known")
@claim("calls-fail", statement="s", inputs={"n": st.integers(0, 99)})
def _(n): return n < 9 or pytest.fail("too large")
@claim("too-slow", statement="s", examples=[{"n": 1}, {"n": 2}])
def _(n): return time.sleep(3) is None
"""


def run_pytest(folder, **variables):
    """Load this checkout's plugin alone. `python -m` puts the folder first, so that its packages hide ours."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT)} | variables
    command = [sys.executable, "-m", "pytest", "-p", "pytest_convcost", "-v", "-W", "error"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def test_pytest_finds_the_plugin():
    assert [point.value for point in entry_points(group="pytest11", name="convcost")] == ["pytest_convcost"]


def test_a_files_own_claims_are_tests_and_a_failure_can_be_replayed(tmp_path, monkeypatch):
    (tmp_path / "training.py").write_text("raise SystemExit('the wrong module was imported')")
    (tmp_path / "checks").mkdir()
    for name, text in {"__init__": "", "helpers": HELPERS, "test_mine": CLAIMS}.items():
        (tmp_path / "checks" / f"{name}.py").write_text(text)
    printed = run_pytest(tmp_path, CONVCOST_SEED="7").stdout
    assert sorted(re.findall(r"^checks/test_mine.py::(\S+) (\w+)", printed, re.MULTILINE)) == [
        ("erratum", "PASSED"),
        ("false", "FAILED"),
        ("lacking", "SKIPPED"),
        ("made-0", "PASSED"),
        ("made-1", "PASSED"),
        ("survivor", "FAILED"),
        ("test_plain", "PASSED"),
        ("true", "PASSED"),
    ], printed
    assert "  n = 9\n" in printed
    assert "survivor --claims checks/test_mine.py --seed 7" in printed

    monkeypatch.chdir(tmp_path)
    replayed = CliRunner().invoke(application(), shlex.split(re.search("Replay: convcost (.*--replay.*)", printed)[1]))
    assert replayed.exit_code == 1, replayed.output
    assert "false: refuted" in replayed.stdout


def test_marks_and_pytests_own_outcomes_apply_to_claims(tmp_path):
    (tmp_path / "test_mine.py").write_text(MARKED)
    printed = run_pytest(tmp_path, CONVCOST_TIMEOUT="2.5").stdout
    assert dict(re.findall(r"^test_mine.py::(\S+) (\w+)", printed, re.MULTILINE)) == {
        "skip-above": "SKIPPED",
        "skip-below": "SKIPPED",
        "xfail": "XFAIL",
        "xfail-strict": "FAILED",
        "with-fixture": "PASSED",
        "calls-skip": "SKIPPED",
        "calls-xfail": "XFAIL",
        "calls-fail": "FAILED",
        "too-slow": "FAILED",
    }, printed
    assert "Failed: too large" in printed
    assert "too-slow: inconclusive" in printed
    assert "CONVCOST_TIMEOUT allows longer" in printed


def test_a_bad_setting_is_named(tmp_path):
    (tmp_path / "test_mine.py").write_text(HELPERS)
    done = run_pytest(tmp_path, CONVCOST_PROFILE="slow")
    assert done.returncode == 2
    assert "CONVCOST_PROFILE=slow must be quick or thorough" in done.stdout


def test_another_project_loads_nothing_of_ours_even_with_packages_of_the_same_names(tmp_path):
    for name in ("reports", "training"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("THEIRS = True")
    (tmp_path / "test_theirs.py").write_text(
        """
import sys
def test_theirs():
    assert "pytest_convcost" in sys.modules
    assert not {"reports", "training", "theory", "numerics", "numpy", "hypothesis"} & set(sys.modules)
    import reports, training
    assert reports.THEIRS and training.THEIRS
"""
    )
    done = run_pytest(tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_variable_names_the_folder_of_ones_own_proofs(tmp_path):
    files = {
        "test_mine.py": "from reports import claim\n"
        "claim('c', statement='s', examples=[{}], theorems=['mine'], scope='all')(lambda: True)",
        "coq/statements/Mine.v": "Definition mine : Prop := True.",
        "coq/proofs/MineProof.v": "Theorem mine_proof : mine. exact I. Qed.",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert "1 passed" in run_pytest(tmp_path, CONVCOST_PROOFS="coq").stdout
