import os
import shutil
from pathlib import Path

# The workers of pytest-xdist already fill the cores, and the benchmarks are stated for one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import numpy as np  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from numerics import preprocess  # noqa: E402
from reports.proving.compiler import INSTALL  # noqa: E402

settings.register_profile("convcost", deadline=None, database=None, print_blob=True)
settings.load_profile("convcost")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def cases():
    """The folder of hard inputs with expected answers."""
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def needs_coq():
    if shutil.which("coqc") is None:
        pytest.skip(f"needs Coq: {INSTALL}")


@pytest.fixture(scope="session")
def image_file():
    """Look up a file of real images, which the repository does not hold, or skip."""
    folder = Path(os.environ.get("CONVCOST_TEST_IMAGES", ROOT.parent / "shared" / "data"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"needs {name}: set CONVCOST_TEST_IMAGES to the folder that holds it")
        return folder / name

    return find


@pytest.fixture(scope="session")
def paper_task(image_file):
    """The paper's MNIST subset, or the CIFAR-10 one, preprocessed: x of shape (N, R, height, width), and y."""

    def load(recipe):
        with np.load(image_file({"mnist": "mnist01_paper.npz", "cifar10": "cifar_auto_dog.npz"}[recipe])) as data:
            return preprocess(data["x"], recipe), data["y"]

    return load
