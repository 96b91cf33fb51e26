"""A sharper form of Lemma 7's last bound."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from numerics.arrays import Array
from reports import Comparison, at_most, claim, equal, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser, sqrt_ratio
from reports.paper.support.inputs import BELOW
from theory.arithmetic import ball_arrays as balls


@claim(
    "lemma-7-no-ceiling",
    place="Beyond Lemma 7",
    source="ours",
    statement=r"The last bound of Lemma 7 needs no ceiling: "
    r"$\mathcal R_{K,C}(w) \le 2\sqrt{D/K}\,\lVert\hat w\rVert_1$, "
    "with equality for a constant $w$ at every $K$.",
    evidence="certified",
    theorems=["lemma_7_no_ceiling"],
    scope="every D, K and C",
    inputs=lambda D, K: {"w": strategies.signals(D)},
    examples=[{"D": D, "K": K, "w": np.ones(D)} for D in (5, 13) for K in (1, 2, 3, D)],
    mutants={
        "constant 1% smaller": {"factor": lambda D, K: sqrt_ratio(D, K) * ball(BELOW)},
        "floor for D/K": {"factor": lambda D, K: sqrt_ratio(D // K)},
        "equality with the ceiling": {"factor": lambda D, K: sqrt_ratio(math.ceil(D / K))},
    },
    reaches=["K does not divide D"],
    rests_on=["eq-22", "theorem-4"],
    notes=[r"Proof: in eq. 22, let $x$ point along row $d$ of $\bar F_K$. This gives $|\lambda_d| \le \sqrt{D/K}$."],
)
def fourier_l1_bound(w: Array, D: int, K: int, factor: Any = sqrt_ratio) -> Iterator[Comparison]:
    label("K does not divide D", D % K)
    value, bound = regulariser(w, K), 2 * factor(D, K) * balls.l1(balls.dft(w))
    yield at_most(value, bound, "the bound")
    if (w == w[0]).all():
        yield equal(value, bound, "equality for a constant")
