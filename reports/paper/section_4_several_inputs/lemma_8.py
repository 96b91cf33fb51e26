"""Lemma 8: how many output channels it takes to realise every predictor, at any cost."""

from collections.abc import Callable

import numpy as np

from numerics.arrays import Array
from reports import Comparison, at_most, claim, label, strategies
from theory.networks import RationalNetwork, rank, rationals

# Two readouts two places apart, each shifted by two taps, give the four unit vectors: W = I has rank KC.
FULL_RANK = {"D": 4, "K": 2, "R": 4, "C": 2, "conv": np.eye(4).reshape(2, 2, 4).mT, "linear": np.eye(4)[::2]}


@claim(
    "lemma-8",
    place="Lemma 8",
    statement=r"A network that realises $W$ has $KC \ge \mathrm{rank}\,W$. So realising every "
    r"$W \in \mathbb{R}^{D \times R}$ needs $KC \ge \min(R, D)$.",
    evidence="certified",
    theorems=["lemma_8"],
    scope="every D, K, R and C",
    inputs=lambda D, K, R, C: strategies.networks(D, K, C=C, R=R),
    sizes=lambda profile: {"K": (1, profile.pick(4, 6)), "R": (2, profile.pick(12, 24))},
    examples=[FULL_RANK, {"D": 3, "K": 2, "R": 3, "C": 1, "conv": np.eye(3, 2)[None], "linear": np.eye(1, 3)}],
    rests_on=["eq-25"],
    reaches=["KC < min(R, D)"],
    mutants={
        "KC - 1 >= rank W": {"bound": lambda K, C: K * C - 1},
        "K + C - 1 >= rank W": {"bound": lambda K, C: K + C - 1},
    },
)
def channels_needed(
    conv: Array, linear: Array, D: int, K: int, R: int, C: int, bound: Callable[[int, int], int] = lambda K, C: K * C
) -> Comparison:
    label("KC < min(R, D)", min(R, D) > K * C)
    return at_most(rank(RationalNetwork(rationals(conv), rationals(linear)).predictor), bound(K, C))
