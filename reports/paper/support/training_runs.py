"""Runs of gradient descent on scikit-learn's 8x8 digits, which several claims share."""

import numerics
import training
from numerics.arrays import Array
from reports import Profile, cached
from theory.architecture import Shape
from training.engine.runs import Runs
from training.engine.settings import Mode

NEEDS = ["torch", "sklearn"]
TRIALS = 15
# The limit is approached logarithmically: at a loss of 1e-300 the median trial is still about 1% above it.
SAME = 0.03
# A start this small is forgotten before the loss begins to fall, as Hypothesis 1 intends.
SMALL_START = 1e-6
PAPERS_START = 0.001


def seeds(profile: Profile, seed: int) -> list[int]:
    count = profile.pick(1, 20)
    return [abs(seed) * count + offset for offset in range(count)]


@cached
def digits(shape: Shape) -> tuple[Array, Array]:
    """The images of 0 and 1, with their 64 pixels laid out as (R, *spatial)."""
    images = training.load_images("digits")
    return images.x.reshape(-1, *shape), images.y


@cached
def descend(
    x: Array,
    y: Array,
    K: int,
    C: int,
    seed: int,
    mode: Mode = "normalised",
    start: float = SMALL_START,
    trials: int = TRIALS,
) -> Runs:
    return training.train(
        x, y, K, C, trials=trials, seed=seed, device="cpu", mode=mode, init_scale=start, max_epochs=5000
    )


@cached
def induced_norms(runs: Runs) -> list[numerics.InducedNorm]:
    kernel = runs.architecture.kernel_size
    networks = map(runs.network, range(len(runs.status)))
    return [numerics.induced_norm(network.predictor, kernel, channel_axis=0, max_leaves=1) for network in networks]
