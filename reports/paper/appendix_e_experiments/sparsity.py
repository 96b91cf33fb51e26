"""Larger kernels learn sparser spectra (Appendix E.3)."""

import itertools
from collections.abc import Iterator

import numpy as np

from reports import Comparison, claim, less_than
from reports.paper.support.training_runs import NEEDS, PAPERS_START, TRIALS, descend, digits, seeds
from theory.architecture import Shape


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
