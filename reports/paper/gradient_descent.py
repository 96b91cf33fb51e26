"""Section 5 and Appendix E: what gradient descent finds, on scikit-learn's 8x8 digits and on five 3x3 images."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

import numerics
import training
from numerics.arrays import Array, Shape
from reports.checking.comparisons import ROUNDING, at_most, equal, fact, less_than, premise
from reports.checking.model import Correction, cached, claim, label
from reports.checking.profiles import Profile
from reports.records.report import Comparison
from theory.counterexamples.one_channel import CROSS, cross_lower_bound, frequency_classes, project
from training.engine.runs import Runs
from training.engine.settings import Mode

NEEDS = ["torch", "sklearn"]
TRIALS = 15
# At C = R one trial in ten ends 6% or more above the rest. That moves a median of 15 past SAME at one seed in 130.
STEADY_TRIALS = 45
# The limit is approached logarithmically: at a loss of 1e-300 the median trial is still about 1% above it.
SAME = 0.03
# A start this small is forgotten before the loss begins to fall, as Hypothesis 1 intends.
SMALL_START = 1e-6
PAPERS_START = 0.001
# What "quite accurate" is taken to mean: less than the differences across C that the paper's Table 1 calls minimal.
ACCURATE = 0.01
# Each solve is good to 1e-6, and so is a margin measured in float32.
SOLVED = 1e-5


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
    return [numerics.induced_norm(network.predictor, kernel, channel_axis=0) for network in networks]


def median_norm(runs: Runs) -> float:
    return float(np.median([norm.value for norm in induced_norms(runs)]))


@claim(
    "hypothesis-1",
    place="Hypothesis 1",
    statement=r"On separable 1-D data with $R$ input channels, the predictor that gradient descent learns has the same "
    r"induced norm at unit margin for every $C \ge R$.",
    evidence="empirical",
    needs=NEEDS,
    examples=lambda profile, seed: [
        {"shape": shape, "K": K, "seed": each}
        # Seed 49 is one at which a median of 15 trials failed.
        for each in [*seeds(profile, seed), *profile.pick([], [49])]
        for shape, K in (((2, 32), 2), ((1, 64), 4))
    ],
    mutants={"C = R - 1 is enough too": {"fewer": 1}, "the kernel size does not matter either": {"longer": 4}},
    rests_on=["theorem-4", "conjecture-10"],
    notes=[
        f"Loss-normalised descent on 128 images of digits, read as signals. The medians of {STEADY_TRIALS} trials at "
        f"$C = R$, $2R$ and $8$ must agree within {SAME:.0%}.",
        "The typical run agrees, and not every run: those that end higher are counted with the inputs.",
    ],
)
def channels_do_not_matter(shape: Shape, K: int, seed: int, fewer: int = 0, longer: int = 1) -> Iterator[Comparison]:
    x, y = digits(tuple(shape))
    R = shape[0]
    wide = median_norm(descend(x, y, K * longer, 8, seed, trials=STEADY_TRIALS if longer == 1 else TRIALS))
    for C in (max(1, R - fewer), 2 * R):
        runs = descend(x, y, K, C, seed, trials=STEADY_TRIALS if C >= R else TRIALS)
        excess = np.array([norm.value for norm in induced_norms(runs)]) / wide - 1
        outliers = f"{np.sum(excess > SAME)} of {len(excess)} trials end over {SAME:.0%} above"
        outliers += f", the worst by {excess.max():.1%}"
        label(f"R = {R}, C = {C}: {outliers}")
        yield equal(median_norm(runs), wide, f"the medians at C = {C} and C = 8 ({outliers})", tol=SAME)


@claim(
    "weight-norm-proxy",
    place="Section 5 and Appendix E.1",
    statement=r"At unit margin, the trained weight norm is at least the induced norm of the trained predictor, which "
    r"is at least the max-margin optimum. After a small start the first two are close: "
    f"the median trial's are within {ACCURATE:.0%}.",
    evidence="empirical",
    needs=NEEDS,
    examples=lambda profile, seed: [
        {"shape": shape, "K": K, "C": C, "mode": mode, "start": start, "seed": each}
        for each in seeds(profile, seed)
        for shape, K, C, mode, start in (
            ((2, 32), 1, 2, "normalised", SMALL_START),
            ((1, 8, 8), 3, 2, "protocol", PAPERS_START),
            ((1, 8, 8), 8, 1, "protocol", PAPERS_START),
            ((1, 8, 8), 3, 8, "normalised", 1.0),
        )
    ],
    mutants={
        "the weight norm equals the induced norm": {"exact": True},
        "induced norm 1% larger": {"norm_factor": 1.01},
        "optimum 1% larger": {"optimum_factor": 1.01},
        "close after a start of any size": {"small": 1.0},
    },
    rests_on=["theorem-4"],
    notes=[
        "The paper reports the first of the three in place of the second. Its footnote 4 calls that quite accurate, "
        "and gives no figure, so the bound here is ours. A start of torch's default size misses it."
    ],
)
def weight_norm_bounds_the_induced_norm(
    shape: Shape,
    K: int,
    C: int,
    mode: Mode,
    start: float,
    seed: int,
    exact: bool = False,
    norm_factor: float = 1.0,
    optimum_factor: float = 1.0,
    small: float = PAPERS_START,
) -> Iterator[Comparison]:
    x, y = digits(tuple(shape))
    runs = descend(x, y, K, C, seed, mode, start)
    norms = np.array([norm.value for norm in induced_norms(runs)])
    optimum = numerics.max_margin(x, y, K, channel_axis=1).value
    relation = equal if exact else at_most
    yield relation(norm_factor * norms, runs.weight_norm, "induced norm against weight norm", tol=SOLVED)
    yield at_most(optimum_factor * optimum, norms, "optimum against induced norm", tol=SOLVED)
    if start <= small:
        excess = runs.weight_norm / norms - 1
        yield at_most(
            float(np.median(excess)), ACCURATE, f"the median excess (the worst is {excess.max():.1%})", scale=1
        )


@claim(
    "e3-sparsity",
    place="Appendix E.3",
    statement=r"On real images, gradient descent learns a sparser spectrum with a larger kernel: "
    r"$\|\hat w\|_1^2 / \|\hat w\|_2^2$, the effective number of frequencies, falls as $K$ grows.",
    evidence="empirical",
    needs=NEEDS,
    examples=lambda profile, seed: [{"seed": each} for each in seeds(profile, seed)],
    mutants={"the signal grows sparser too": {"fourier": False}, "smaller kernels are sparser": {"sizes": (4, 2, 1)}},
    rests_on=["lemma-2", "lemma-3"],
    notes=[f"One channel and $K = 1, 2, 4, 8$ on 128 images of digits, with the median of {TRIALS} trials."],
)
def larger_kernels_are_sparser(seed: int, sizes: Shape = (1, 2, 4, 8), fourier: bool = True) -> Iterator[Comparison]:
    def effective_entries(K: int) -> float:
        runs = descend(*digits((1, 8, 8)), K, 1, seed, start=PAPERS_START)
        networks = map(runs.network, range(TRIALS))
        moduli = (np.abs(network.fourier_predictor if fourier else network.predictor) for network in networks)
        return float(np.median([modulus.sum() ** 2 / np.square(modulus).sum() for modulus in moduli]))

    for first, second in itertools.pairwise(sizes):
        yield less_than(effective_entries(second), effective_entries(first), f"K = {second} against K = {first}")


@cached
def five_images() -> Array:
    """The parts of CROSS at its five classes of frequencies, each divided by its squared norm.

    A margin of 1 on a part forces a predictor's Fourier coefficients there to be as large as those of CROSS.
    """
    cross: Any = np.array(sympy.Matrix(CROSS))
    parts = np.array([project(cross, k, cosines) for k, cosines in frequency_classes(3).items()], dtype=float)
    images: Array = parts / np.square(parts).sum(axis=(1, 2), keepdims=True)
    return images[:, None]


def on_five_images(C: int, seed: int) -> Runs:
    return descend(five_images(), np.ones(5), 2, C, seed)


def two_channels_and_more(seed: int, fewest: int = 2) -> Iterator[Comparison]:
    def median_cost(C: int) -> float:
        return float(np.median([norm.network(channels=C).cost for norm in induced_norms(on_five_images(C, seed))]))

    narrow = median_cost(fewest)
    for C in (4, 8):
        yield equal(narrow, median_cost(C), f"C = {fewest} against C = {C}", tol=SAME)


@claim(
    "hypothesis-1-2d",
    place="Hypothesis 1, for images",
    statement=r"On separable images too, the predictor that gradient descent learns has the same "
    r"$\mathcal R_{K,C,R}$ at unit margin for every $C \ge R$.",
    evidence="empirical",
    erratum="false",
    needs=NEEDS,
    witnesses=[{"seed": 0}],
    correction=Correction(
        r"For images, expect it from $C \ge R \min(K_1, K_2)$ on. On these five, $C = 2$, $4$ and $8$ agree within "
        f"{SAME:.0%}.",
        two_channels_and_more,
        mutants={"from one channel on": {"fewest": 1}},
    ),
    rests_on=["theorem-4-2d", "channels-suffice-2d"],
    notes=[
        r"The data is five $3 \times 3$ images, all labelled $+1$, and the kernel is $2 \times 2$. Every one-channel "
        r"network with unit margin on them costs at least $8\sqrt2 \approx 11.31$: that much is proved exactly. "
        r"The predictors learned with two channels come with two-channel networks that cost less.",
        "The images are built for the purpose. On the paper's MNIST task the effect of C is small.",
    ],
)
def channels_do_not_matter_for_images(seed: int) -> Iterator[Comparison]:
    x = five_images()
    one, two = on_five_images(1, seed), on_five_images(2, seed)
    narrow = [one.network(trial) for trial in range(TRIALS)]
    cheap = [norm.network(channels=2) for norm in induced_norms(two)]
    yield premise(equal([network(x).min() for network in narrow + cheap], 1.0, "every network has unit margin"))
    floor = np.abs(np.fft.fft2(CROSS, norm="ortho")) * (1 - ROUNDING)
    covered = all((np.abs(network.fourier_predictor) >= floor).all() for network in narrow)
    yield premise(fact(covered, "the exact lower bound applies to each predictor learned with C = 1"))
    upper = float(np.median([network.cost for network in cheap]))
    yield at_most(float(cross_lower_bound()), upper, "the lower bound for C = 1 against the median cost for C = 2")
