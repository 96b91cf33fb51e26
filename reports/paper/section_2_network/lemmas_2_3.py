"""Lemmas 2 and 3: the regulariser for K = D and for K = 1.

On the left of each equation is an enclosure from the certificate checker and an exact network. On the right is the
paper's formula, evaluated in Arb. Neither side calls the other, nor takes a number from `numerics.closed_forms`.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import arb

from numerics.arrays import Array
from reports import Comparison, claim, equal
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import ABOVE, GENERIC, any_length, without_kernel
from theory.arithmetic.ball_arrays import dft, l1, l2


@claim(
    "lemma-2",
    place="Lemma 2",
    statement=r"For $K = D$, $\mathcal{R}_{D,1}(w) = 2\|\hat w\|_1$.",
    evidence="certified",
    theorems=["lemma_2"],
    scope="every D",
    inputs=any_length,
    examples=[without_kernel(GENERIC), {"D": 2, "w": np.array([2.0, 1.0])}],
    rests_on=["eq-4"],
    mutants={
        "constant 1% larger": {"c": 2 * ABOVE},
        "already at K = D - 1": {"fewer_taps": 1},
        "no factor 2": {"c": 1},
    },
)
def full_kernel(w: Array, D: int, c: Fraction | int = 2, fewer_taps: int = 0) -> Comparison:
    return equal(regulariser(w, max(1, D - fewer_taps)), ball(c) * l1(dft(w)))


@claim(
    "lemma-3",
    place="Lemma 3",
    statement=r"For $K = 1$, $\mathcal{R}_{1,1}(w) = 2\sqrt{D}\,\|\hat w\|_2 = 2\sqrt{D}\,\|w\|_2$.",
    evidence="certified",
    theorems=["lemma_3"],
    scope="every D",
    inputs=any_length,
    examples=[without_kernel(GENERIC)],
    rests_on=["eq-4"],
    mutants={"constant 1% larger": {"c": 2 * ABOVE}, "also for K = 2": {"taps": 2}},
)
def one_tap(w: Array, D: int, c: Fraction | int = 2, taps: int = 1) -> Iterator[Comparison]:
    for domain, values in (("signal", w), ("Fourier", dft(w))):
        yield equal(regulariser(w, min(taps, D)), ball(c) * arb(D).sqrt() * l2(values), f"{domain} domain")
