"""Predictors that repeat a pattern p of length P, D / P times (Appendix C.4)."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import arb

from numerics.arrays import Array
from reports import Comparison, Profile, claim, equal, vacuous
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.identities import Algebra
from reports.paper.support.inputs import ABOVE, tiling, tilings
from theory.arithmetic.ball_arrays import dft, l1


def every_period(profile: Profile) -> list[dict[str, int]]:
    return [{"D": D, "P": P} for D in range(1, profile.pick(12, 24) + 1) for P in range(1, D + 1) if D % P == 0]


@claim(
    "patterned-dft",
    place="Proof of Lemma 17",
    statement=r"If $w$ repeats $p \in \mathbb{R}^P$, then $\hat w[(D/P)\,j] = \sqrt{D/P}\;\hat p[j]$, and $\hat w$ is "
    r"zero at every other frequency.",
    evidence="symbolic",
    theorems=["patterned_dft"],
    scope="every P that divides D",
    examples=every_period,
    mutants={"D/P for its root": {"power": 2}, "at the first P frequencies": {"spread": False}},
)
def patterned_transform(D: int, P: int, power: int = 1, spread: bool = True) -> Comparison:
    algebra = Algebra(D, p=(P,))
    (p,) = algebra.unknowns
    expected = np.zeros(D, dtype=object)
    expected[np.arange(P) * (D // P if spread else 1)] = algebra.sqrt(D // P) ** power * algebra.dft(p, P)
    return algebra.identity(algebra.dft(np.tile(p, D // P)), expected)


@claim(
    "lemma-17a",
    place="Lemma 17(a)",
    statement=r"If $w$ repeats $p \in \mathbb{R}^P$ and $K \le P$, then $\mathcal{R}_{K,C}(w) = \frac{D}{P}\,"
    r"\mathcal{R}_{K,1}(p)$, in 1-D.",
    evidence="certified",
    theorems=["lemma_17a"],
    scope="every C, and K ≤ P dividing D",
    inputs=lambda profile: tilings(profile, lambda P, K, D: K <= P),
    examples=[
        tiling([3, -1, 2], 4, 2),
        tiling([1, 2], 2, 3),
        tiling([1, 2], 3, 1),
        tiling([1, 2, -1], 1, 3),
        tiling([2, 0, 1, -3], 1, 3),
    ],
    reaches=["K=1", "K=D", "D<2K-1", "D>=12"],
    rests_on=["theorem-4", "eq-22", "patterned-dft"],
    mutants={"constant 1% larger": {"c": ABOVE}, "also for K > P, with K cut to P": {"any_kernel": True}},
)
def short_kernel(p: Array, D: int, K: int, c: Fraction | int = 1, any_kernel: bool = False) -> Comparison:
    P = len(p)
    if K > P and not any_kernel:
        return vacuous("the kernel is longer than the pattern")
    return equal(regulariser(np.tile(p, D // P), K), ball(c) * (D // P) * regulariser(p, min(K, P)))


@claim(
    "lemma-17b",
    place="Lemma 17(b)",
    statement=r"If $w$ repeats $p \in \mathbb{R}^P$ and $K = TP$, then $\mathcal{R}_{K,C}(w) = "
    r"\frac{2D}{P\sqrt{T}}\,\|\hat p\|_1 = 2\sqrt{D/K}\,\|\hat w\|_1$.",
    evidence="certified",
    theorems=["lemma_17b"],
    scope="every C, and P dividing both K and D",
    inputs=lambda profile: tilings(profile, lambda P, K, D: K % P == 0),
    examples=[tiling([3, -1, 2], 4, 9), tiling([1, 0], 3, 3), tiling([2], 3, 1), tiling([1, 2], 2, 4)],
    reaches=["K=1", "K=D", "D<2K-1", "D>=12"],
    rests_on=["lemma-2", "eq-22", "patterned-dft"],
    mutants={
        "constant 1% larger": {"c": 2 * ABOVE},
        "also where P does not divide K": {"any_kernel": True},
        "the root of TP for P times the root of T": lambda p, D, K: equal(
            regulariser(np.tile(p, D // len(p)), K), 2 * D / arb(K).sqrt() * l1(dft(p))
        ),
    },
)
def long_kernel(p: Array, D: int, K: int, c: Fraction | int = 2, any_kernel: bool = False) -> Iterator[Comparison]:
    P = len(p)
    if K % P and not any_kernel:
        yield vacuous("the pattern's length does not divide K")
        return
    w = np.tile(p, D // P)
    yield equal(regulariser(w, K), ball(c) * D / (P * (arb(K) / P).sqrt()) * l1(dft(p)), "by the pattern")
    yield equal(regulariser(w, K), ball(c) * (arb(D) / K).sqrt() * l1(dft(w)), "by the predictor")
