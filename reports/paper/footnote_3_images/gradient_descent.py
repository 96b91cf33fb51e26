"""Hypothesis 1 fails for images: on five 3x3 images, one channel learns a costlier predictor than two do."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from numerics.arrays import Array
from reports import Comparison, Correction, at_most, cached, claim, equal, fact, premise, undecided
from reports.checking.comparisons import ROUNDING
from reports.paper.support.training_runs import NEEDS, SAME, TRIALS, descend, induced_norms
from theory.counterexamples.one_channel import CROSS, cross_lower_bound, frequency_classes, project
from training.engine.runs import Runs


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
    witnesses=[{"K1": 2, "K2": 2, "seed": 0}],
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
def channels_do_not_matter_for_images(seed: int, K1: int = 2, K2: int = 2) -> Iterator[Comparison]:
    if (K1, K2) != (2, 2):
        yield undecided("the lower bound is proved for a 2 × 2 kernel only")
        return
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
