import io
import os
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RELEASE = "0e637dc"

_TIMED = """
import pickle, sys, time
import numerics, training
name, arguments, options, rounds = pickle.load(sys.stdin.buffer)
solve, times = training.train if name == "train" else getattr(numerics, name), []
for _ in range(rounds):
    start = time.process_time()
    result = solve(*arguments, **options)
    times.append(time.process_time() - start)
print(min(times), result.log10_loss.mean() if name == "train" else result.value)
"""


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Run a solver or `train` of the first release, taken from git. Return its least processor time and its value."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "numerics", "theory", "training"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    if archive.returncode:
        pytest.skip(f"needs commit {RELEASE} in the repository's history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")

    def run(name, *arguments, rounds=1, **options):
        printed = subprocess.check_output(
            [sys.executable, "-c", _TIMED],
            input=pickle.dumps((name, arguments, options, rounds)),
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(folder)},
        )
        return tuple(map(float, printed.split()))

    return run
