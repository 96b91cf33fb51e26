"""`convcost check --coq` and `--export` from end to end, in processor seconds with those of Coq."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from numerics import induced_norm, max_margin

CONVCOST = Path(sys.executable).parent / "convcost"
TWO_CHANNELS = Path(__file__).parents[2] / "reports" / "paper" / "our_results" / "two_channels.json"


def timed(*command, **options):
    """Return what a command prints, and the time that it and its children take."""
    before = os.times()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    after = os.times()
    return done.stdout, after.children_user + after.children_system - before.children_user - before.children_system


@pytest.fixture(scope="module")
def compiled(needs_coq, tmp_path_factory):
    """Fill an empty cache. Return the environment that names it, a small certificate, and the first run's time."""
    folder = tmp_path_factory.mktemp("coq")
    environment, file = {**os.environ, "CONVCOST_CACHE": str(folder)}, folder / "cross.json"
    file.write_text(json.dumps(induced_norm([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 2).certificate()))
    return environment, file, timed(CONVCOST, "check", file, "--coq", env=environment)[1]


def test_an_export_builds_with_coq_alone(compiled, tmp_path, capsys):
    _, file, first_run = compiled
    timed(CONVCOST, "check", file, "--export", tmp_path)
    _, building = timed("make", "-C", tmp_path)
    printed, auditing = timed("coqc", "-Q", ".", "Convcost", "Audit.v", cwd=tmp_path)
    assert printed.strip() == "Closed under the global context"
    with capsys.disabled():
        print(f"\nthe first run: {first_run:.0f} s; building and auditing an export: {building + auditing:.0f} s")


@pytest.mark.parametrize(("case", "target"), [("norm", 10), ("margin", 120), ("tree", None)])
def test_check(compiled, paper_task, tmp_path, capsys, case, target):
    x, y = paper_task("mnist")
    make = {
        "norm": lambda: induced_norm(x[0, 0], 3).certificate(),
        "margin": lambda: max_margin(x[:, 0], y, 8).certificate(),
        "tree": lambda: json.loads(TWO_CHANNELS.read_text()),
    }
    (tmp_path / "c.json").write_text(json.dumps(make[case]()))
    printed, seconds = timed(CONVCOST, "check", tmp_path / "c.json", "--coq", env=compiled[0])
    assert "proved by Coq" in printed
    with capsys.disabled():
        print(f"\n{case}: {seconds:.1f} s" + (f", for a target of {target} s" if target else ""))
