"""Theorem 4: one output channel attains the SDP's value. So the regulariser is a norm (Corollary 6)."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from reports import Comparison, at_most, cached, claim, equal, less_than, strategies, vacuous
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attained, attains_the_sdp, regulariser, sdp_value
from reports.paper.support.inputs import BELOW, GENERIC, IMPULSE, NEIGHBOURS, case, one_input, with_its_shift
from reports.paper.support.optima import HIGHEST_RANK, dual_solution, rank_at_most
from theory.counterexamples.one_channel import CROSS
from theory.networks import with_kernels


@cached
def merged_network_cost(w: Array, K: int, channels: int = 1) -> arb:
    """Enclose R_{K,1} by the paper's route: CVXPY's Z, its filters merged by Lemma 5, and V solved for exactly."""
    return attained(w, K, lambda: with_kernels([w], dual_solution(w, K).one_channel_network().conv), channels)


def one_channel_for_an_image(w: Array, D: int, K: int) -> Comparison:
    return attains_the_sdp(w.reshape(1, 3, 3), 2, 1) if (D, K) == (9, 4) else vacuous("w is no 3 × 3 image")


@claim(
    "theorem-4",
    place="Theorem 4 (Theorem 1)",
    statement=r"For one input channel in 1-D, $\mathcal{R}_{K,C}(w)$ is the SDP's value, for every $K$ and $C$.",
    evidence="certified",
    theorems=["theorem_4"],
    scope="every D, K and C",
    inputs=one_input,
    examples=[GENERIC, IMPULSE, NEIGHBOURS, case(np.ravel(CROSS), 4)],
    rests_on=["eq-8", "conv-reduction", "lemma-5"],
    notes=[
        "Each predictor gets a one-channel network, built through Lemma 5 as in Appendix A, that realises it in "
        "rational arithmetic. Its cost meets a lower bound proved for every number of channels."
    ],
    mutants={
        "1% below the SDP": lambda w, K: equal(merged_network_cost(w, K, 1), ball(BELOW) * sdp_value(w, K)),
        "the SDP for K + 1 taps": lambda w, D, K: equal(merged_network_cost(w, K, 1), sdp_value(w, min(K + 1, D))),
        "one channel for two inputs": lambda w, K: attains_the_sdp(with_its_shift(w), K, 1),
        "one channel for an image": one_channel_for_an_image,
    },
)
def one_channel_suffices(w: Array, K: int) -> Comparison:
    return attains_the_sdp(w, K, 1, merged_network_cost)


@claim(
    "rank-bound-k",
    place="Proof sketch of Theorem 4",
    statement="Every minimiser of the SDP has rank at most $K$.",
    evidence="certified",
    theorems=["rank_bound_k"],
    scope="every D and K",
    inputs=one_input,
    sizes=lambda profile: {"D": (1, profile.pick(12, 16))},
    examples=[IMPULSE],
    rests_on=["kkt-3"],
    reaches=["the bound is reached"],
    notes=[HIGHEST_RANK],
    mutants={"rank at most K - 1": lambda w, K: rank_at_most(w[None], K, K - 1)},
)
def rank_of_one_input(w: Array, K: int) -> Comparison:
    return rank_at_most(w[None], K, K)


def summands(D: int, K: int) -> dict[str, Any]:
    """Two predictors and a factor, on a grid on which float64 adds and multiplies them without rounding."""
    on_grid = strategies.signals(D).map(lambda w: np.ldexp(np.round(np.ldexp(w, 30)), -30))
    return {"a": on_grid, "b": on_grid, "gamma": st.integers(-40, 40).map(lambda n: n / 8)}


@claim(
    "corollary-6",
    place="Corollary 6",
    statement=r"In 1-D, $\mathcal{R}_{K,C}$ is a norm: it is subadditive, $\mathcal{R}(\gamma w) = |\gamma|\,"
    r"\mathcal{R}(w)$, and it vanishes only at $w = 0$.",
    evidence="certified",
    theorems=["corollary_6"],
    scope="every D, K and C",
    inputs=summands,
    examples=[
        {"D": 4, "K": 2, "a": np.ones(4), "b": np.ones(4), "gamma": -2.0},
        {"D": 4, "K": 2, "a": np.zeros(4), "b": np.ones(4), "gamma": 3.0},
    ],
    rests_on=["theorem-4"],
    mutants={"the triangle inequality with 1% to spare": {"c": BELOW}, "homogeneous of degree 2": {"degree": 2}},
)
def is_a_norm(a: Array, b: Array, gamma: float, K: int, c: Fraction | int = 1, degree: int = 1) -> Iterator[Comparison]:
    norm = regulariser(a, K)
    yield at_most(regulariser(a + b, K), ball(c) * (norm + regulariser(b, K)), "triangle inequality")
    yield equal(regulariser(gamma * a, K), abs(ball(gamma)) ** degree * norm, "homogeneity")
    yield less_than(0, norm, "positive") if a.any() else equal(norm, 0, "zero at zero")
