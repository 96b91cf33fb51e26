"""How many output channels attain the SDP, and what follows: the regulariser is a norm that falls with K."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from numerics.sdp import solve_sdp
from reports import at_most, claim, equal, label, less_than, strategies, vacuous
from reports.checking.comparisons import ball
from reports.checking.model import cached
from reports.paper.support.constructions import square_bank
from reports.paper.support.enclosures import attained, attains_the_sdp, regulariser, sdp_value, solver_tolerance
from reports.paper.support.inputs import (
    BELOW,
    GENERIC,
    GENERIC_PAIR,
    IMPULSE,
    NEIGHBOURS,
    OVERLAP,
    UNIT_PAIR,
    case,
    one_input,
    several_inputs,
    with_its_shift,
)
from reports.paper.support.optima import dual_solution, several_filters
from reports.records.report import Comparison
from theory.counterexamples.one_channel import CROSS
from theory.networks import rank, with_kernels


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
    "remark-1",
    place="Remark 1",
    statement=r"$\mathcal{R}_{K,C}(w)$ does not increase with $K$ or with $C$.",
    evidence="certified",
    theorems=["remark_1"],
    scope="every D, K and C",
    inputs=lambda D, K: {"w": strategies.signals(D), "smaller": st.integers(1, max(1, K - 1))},
    examples=[GENERIC | {"smaller": 2}, IMPULSE | {"smaller": 2}],
    notes=[
        "In $C$, the two sides come from different solvers: a network of several channels from CVXPY's $Z$, and one "
        "of a single channel from the structured solver. Each has its own proved lower bound."
    ],
    mutants={
        "it does not fall with K either": {"order": -1},
        "more taps always save 1%": {"c": BELOW},
        "more channels always save 1%": {"c_channels": BELOW},
    },
)
def monotone(
    w: Array, K: int, smaller: int, c: Fraction | int = 1, c_channels: Fraction | int = 1, order: int = 1
) -> Iterator[Comparison]:
    wide, narrow = (regulariser(w, taps) for taps in (K, smaller)[::order])
    yield at_most(wide, ball(c) * narrow, "in K")
    several = several_filters(w, K)
    yield at_most(several.objective.union(several.cost), ball(c_channels) * regulariser(w, K), "in C")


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


@cached
def factored_network_cost(W: Array, K: int, channels: int) -> arb:
    """Enclose R_{K,RK,R} by the paper's route: the kernels are a factor of CVXPY's Z, and V is solved for exactly."""
    conv = solve_sdp(W, K, channel_axis=0, tol=solver_tolerance()).conv
    return attained(W, K, lambda: square_bank(W, conv), channels)


@claim(
    "lemma-9",
    place="Lemma 9",
    statement=r"For $C \ge RK$ output channels, $\mathcal{R}_{K,C,R}(W)$ is the SDP's value.",
    evidence="certified",
    theorems=["lemma_9"],
    scope="every D, K, R and C ≥ RK",
    inputs=several_inputs,
    sizes=lambda profile: {"D": (1, profile.pick(12, 14)), "K": (1, profile.pick(7, 8))},
    examples=[GENERIC_PAIR, OVERLAP, UNIT_PAIR],
    rests_on=["rank-bound-rk"],
    notes=[
        "The network checked is a factor of the solver's $Z$, as in the paper, and needs no spectral factorisation."
    ],
    mutants={
        "1% below the SDP": lambda W, K, R: equal(factored_network_cost(W, K, R * K), ball(BELOW) * sdp_value(W, K)),
        "RK - 1 channels": lambda W, K, R: attains_the_sdp(W, K, R * K - 1),
        "K to the power R, as the proof's joined vectors give": lambda W, K, R: attains_the_sdp(W, K, K**R),
        "as many as Lemma 8 asks for": lambda W, K, R: attains_the_sdp(W, K, -(-R // K)),
    },
)
def rk_channels_suffice(W: Array, K: int, R: int) -> Comparison:
    return attains_the_sdp(W, K, R * K, factored_network_cost)


LEAST_DELAY = (
    r"Give the network so many channels that it attains the SDP, as $RK + D$ do. Its optimal weights form a compact "
    r"set, so one optimum has the least delay $\sum_k k \, \lVert U[k] \rVert^2$, where $U[k]$ is the $R \times C$ "
    "matrix of tap $k$.",
    "Mixing the output channels by an orthogonal matrix, in both layers, keeps the predictor, the cost and the delay. "
    "$U[0]$ has only $R$ rows, so some mixing makes all its columns zero except the first $R$. Every later channel now "
    "has kernels that start with a zero. If they were not zero altogether, we could move them one tap earlier and move "
    "that channel's readout one place later. The predictor and the cost would stay, and the delay would fall. So these "
    "kernels are zero, their channels do nothing, and $R$ channels are left.",
    r"Last, an orthogonal mixing of the input channels changes no cost, and can turn all but $\mathrm{rank}\,W$ "
    r"columns of $W$ to zero. Those inputs need no kernels, so the argument applies with $\mathrm{rank}\,W$ in place "
    "of $R$. The case $R = 1$ is Theorem 4.",
)


@claim(
    "conjecture-10",
    place="Conjecture 10",
    statement=r"In 1-D, $\mathcal{R}_{K,C,R}(W)$ is the SDP's value for every $C \ge R$, and indeed for every "
    r"$C \ge \mathrm{rank}\,W$.",
    evidence="certified",
    theorems=["conjecture_10"],
    scope="every D, K, R and C ≥ rank W",
    inputs=several_inputs,
    examples=[
        GENERIC_PAIR,
        OVERLAP,
        case([[1, 2, 0, -1], [2, 4, 0, -2], [0, 1, 3, 0]], 2),
        case([[1, 0], [0, 1], [2, 3]], 1),
    ],
    rests_on=["lemma-9", "eq-11"],
    reaches=["rank W < R", "rank W = R > 1", "R > D"],
    argument=LEAST_DELAY,
    notes=[
        r"The paper leaves this open. Each predictor gets a network with $\mathrm{rank}\,W$ channels that realises it "
        "in rational arithmetic, and a dual bound that meets its cost."
    ],
    mutants={
        "1% below the SDP": lambda W, K, R: equal(regulariser(W, K, R), ball(BELOW) * sdp_value(W, K)),
        "the SDP for K + 1 taps": lambda W, D, K, R: equal(regulariser(W, K, R), sdp_value(W, min(K + 1, D))),
        "one channel fewer than the rank, for K > 1": lambda W, K: attains_the_sdp(W, K, rank(W) - (K > 1)),
    },
)
def r_channels_suffice(W: Array, D: int, K: int, R: int) -> Comparison:
    channels = rank(W)
    label("rank W < R", 0 < channels < R)
    label("rank W = R > 1", channels == R > 1)
    label("R > D", R > D)
    return attains_the_sdp(W, K, max(1, channels))
