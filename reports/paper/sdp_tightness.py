"""How many output channels attain the SDP, and what follows: the regulariser is a norm that falls with K."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from numerics.sdp import solve_sdp, solve_sdp_dual
from reports import at_most, claim, equal, label, less_than, strategies
from reports.checking.comparisons import ball
from reports.checking.model import cached
from reports.paper.support.enclosures import attained, regulariser, sdp_value
from reports.paper.support.inputs import BELOW, GENERIC, GENERIC_PAIR, IMPULSE, case, one_input, several_inputs
from reports.paper.support.rational_networks import rank, square_bank, with_kernels
from reports.records.report import Comparison


@cached
def merged_network_cost(w: Array, K: int) -> arb:
    """Enclose R_{K,1} by the paper's route: CVXPY's Z, its filters merged by Lemma 5, and V solved for exactly."""
    conv = solve_sdp_dual(w, K).one_channel_network().conv
    return attained(w, K, with_kernels([w], conv), channels=1)


@claim(
    "theorem-4",
    place="Theorem 4 (Theorem 1)",
    statement=r"For one input channel in 1-D, $\mathcal{R}_{K,C}(w)$ is the SDP's value, for every $K$ and $C$.",
    evidence="certified",
    inputs=one_input,
    examples=[GENERIC, IMPULSE],
    rests_on=["eq-8", "conv-reduction", "lemma-5"],
    notes=[
        "Each predictor gets a one-channel network, built through Lemma 5 as in Appendix A, that realises it in "
        "rational arithmetic. Its cost meets a lower bound proved for every number of channels."
    ],
    mutants={"1% below the SDP": {"c": BELOW}, "the SDP for K + 1 taps": {"extra_taps": 1}},
)
def one_channel_suffices(w: Array, D: int, K: int, c: Fraction | int = 1, extra_taps: int = 0) -> Comparison:
    return equal(merged_network_cost(w, K), ball(c) * sdp_value(w, min(K + extra_taps, D)))


@claim(
    "remark-1",
    place="Remark 1",
    statement=r"$\mathcal{R}_{K,C}(w)$ does not increase with $K$ or with $C$.",
    evidence="certified",
    inputs=lambda D, K: {"w": strategies.signals(D), "smaller": st.integers(1, max(1, K - 1))},
    examples=[GENERIC | {"smaller": 2}, IMPULSE | {"smaller": 2}],
    mutants={"it does not fall with K either": {"order": -1}, "more taps always save 1%": {"c": BELOW}},
)
def monotone(w: Array, K: int, smaller: int, c: Fraction | int = 1, order: int = 1) -> Iterator[Comparison]:
    wide, narrow = (regulariser(w, taps) for taps in (K, smaller)[::order])
    yield at_most(wide, ball(c) * narrow, "in K")
    # The SDP's value is the least over all C, and one channel gives the greatest: every other C lies between.
    yield at_most(sdp_value(w, K), regulariser(w, K), "in C")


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
def factored_network_cost(W: Array, K: int) -> arb:
    """Enclose R_{K,RK,R} by the paper's route: the kernels are a factor of CVXPY's Z, and V is solved for exactly."""
    return attained(W, K, square_bank(W, solve_sdp(W, K, channel_axis=0).conv), channels=len(W) * K)


@claim(
    "lemma-9",
    place="Lemma 9",
    statement=r"For $C \ge RK$ output channels, $\mathcal{R}_{K,C,R}(W)$ is the SDP's value.",
    evidence="certified",
    inputs=several_inputs,
    sizes=lambda profile: {"D": (1, profile.pick(12, 14)), "K": (1, profile.pick(7, 8))},
    examples=[GENERIC_PAIR],
    rests_on=["rank-bound-rk"],
    notes=[
        "The network checked is a factor of the solver's $Z$, as in the paper, and needs no spectral factorisation."
    ],
    mutants={"1% below the SDP": {"c": BELOW}, "the SDP for K + 1 taps": {"extra_taps": 1}},
)
def rk_channels_suffice(W: Array, D: int, K: int, c: Fraction | int = 1, extra_taps: int = 0) -> Comparison:
    return equal(factored_network_cost(W, K), ball(c) * sdp_value(W, min(K + extra_taps, D)))


@claim(
    "conjecture-10",
    place="Conjecture 10",
    statement=r"In 1-D, $\mathcal{R}_{K,C,R}(W)$ is the SDP's value for every $C \ge R$, and indeed for every "
    r"$C \ge \mathrm{rank}\,W$.",
    evidence="certified",
    inputs=several_inputs,
    examples=[GENERIC_PAIR, case([[1, 2, 0, -1], [2, 4, 0, -2], [0, 1, 3, 0]], 2), case([[1, 0], [0, 1], [2, 3]], 1)],
    rests_on=["lemma-9", "eq-11"],
    reaches=["rank W < R", "rank W = R > 1", "R > D"],
    notes=[
        "The paper leaves this open. It follows from the matrix form of Lemma 5. Each predictor gets a network with "
        r"$\mathrm{rank}\,W$ channels that realises it in rational arithmetic, and a dual bound that meets its cost."
    ],
    mutants={"1% below the SDP": {"c": BELOW}, "the SDP for K + 1 taps": {"extra_taps": 1}},
)
def r_channels_suffice(W: Array, D: int, K: int, R: int, c: Fraction | int = 1, extra_taps: int = 0) -> Comparison:
    channels = rank(W)
    label("rank W < R", 0 < channels < R)
    label("rank W = R > 1", channels == R > 1)
    label("R > D", R > D)
    return equal(regulariser(W, K, max(1, channels)), ball(c) * sdp_value(W, min(K + extra_taps, D)))
