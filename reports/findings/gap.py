"""How much more one channel costs than the SDP's value, on random images and on the paper's MNIST task.

For the random images, one-channel networks come from a local search, so each gap is an upper estimate.
"""

from importlib import resources

import msgspec
import numpy as np

from numerics.norm import induced_norm
from reports.records.findings import GapStudy, MarginStudy, RandomGap
from theory.architecture import Shape

THRESHOLD = 1e-6
TOLERANCE = 1e-7  # of the SDP's bracket, so that its width cannot pass for a gap

METHOD = (
    "The gap is the share by which one channel costs more than the SDP's value. For the random predictors, which have "
    "independent Gaussian pixels, the network comes from a local search in floating point, so a gap may be overstated. "
    "The controls are 1-D problems, where Theorem 4 leaves no gap."
)

# Shape, kernel size, and the number of trials in the quick and in the thorough profile.
SAMPLES = (
    ((4, 4), (2, 2), 8, 200),
    ((8, 8), (2, 2), 6, 200),
    ((8, 8), (3, 3), 6, 200),
    ((28, 28), (3, 3), 3, 60),
    ((16,), (4,), 8, 200),
    ((8, 8), (1, 3), 8, 200),
)


def random_gap(shape: Shape, kernel_size: Shape, trials: int, seed: int) -> RandomGap:
    """Measure the gap on Gaussian predictors of one shape."""
    rng = np.random.default_rng([abs(seed), *shape, *kernel_size])
    predictors = rng.standard_normal((trials, *shape))
    norms = (induced_norm(w, kernel_size, tol=TOLERANCE, max_leaves=1) for w in predictors)
    gaps = np.array([norm.network(channels=1).cost / norm.lower - 1 for norm in norms])
    control = sum(1 < k < d for k, d in zip(kernel_size, shape, strict=True)) < 2
    above = int((gaps > THRESHOLD).sum())
    return RandomGap(shape, kernel_size, control, trials, above, float(np.median(gaps)), float(gaps.max()))


def recorded_study() -> MarginStudy:
    """Return the stored bounds for the paper's MNIST task, which `mnist_gap.margin_study` made."""
    return msgspec.json.decode(resources.files(__package__).joinpath("mnist_gap.json").read_bytes(), type=MarginStudy)


def gap_study(seed: int, thorough: bool) -> GapStudy:
    """Measure the random part now, and add the recorded part."""
    rows = tuple(random_gap(shape, kernel, many if thorough else few, seed) for shape, kernel, few, many in SAMPLES)
    return GapStudy(METHOD, THRESHOLD, rows, recorded_study())
