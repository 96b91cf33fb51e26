"""Lemma 9 and Conjecture 10: how many output channels attain the SDP's value."""

import math

from flint import arb

from numerics.arrays import Array
from numerics.sdp import solve_sdp
from reports import Comparison, cached, claim, equal, label
from reports.checking.comparisons import ball
from reports.paper.support.constructions import square_bank
from reports.paper.support.enclosures import attained, attains_the_sdp, regulariser, sdp_value, solver_tolerance
from reports.paper.support.inputs import BELOW, GENERIC_PAIR, OVERLAP, UNIT_PAIR, case, several_inputs
from theory.networks import rank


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
        "as many as Lemma 8 asks for": lambda W, K, R: attains_the_sdp(W, K, math.ceil(R / K)),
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
        "one channel fewer than the rank, for K > 1": lambda W, K: attains_the_sdp(
            W, K, rank(W) - 1 if K > 1 else rank(W)
        ),
    },
)
def r_channels_suffice(W: Array, D: int, K: int, R: int) -> Comparison:
    channels = rank(W)
    label("rank W < R", 0 < channels < R)
    label("rank W = R > 1", channels == R > 1)
    label("R > D", R > D)
    return attains_the_sdp(W, K, max(1, channels))
