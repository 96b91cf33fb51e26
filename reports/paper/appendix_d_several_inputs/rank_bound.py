"""The bound on the rank of the SDP's minimisers, from which Lemma 9 follows."""

import numpy as np

from numerics.arrays import Array
from reports import Comparison, claim
from reports.paper.support.inputs import GENERIC_PAIR, case, several_inputs
from reports.paper.support.optima import HIGHEST_RANK, rank_at_most


@claim(
    "rank-bound-rk",
    place="Proof of Lemma 9",
    statement="With $R$ input channels, every minimiser of the SDP has rank at most $RK$.",
    evidence="certified",
    theorems=["rank_bound_rk"],
    scope="every D, K and R",
    inputs=several_inputs,
    sizes=lambda profile: {"D": (1, profile.pick(12, 14)), "K": (1, profile.pick(7, 8))},
    examples=[GENERIC_PAIR, case(np.eye(6)[::3], 2)],
    rests_on=["eq-11", "kkt-3"],
    reaches=["the bound is reached"],
    notes=[HIGHEST_RANK],
    mutants={
        "rank at most RK - 1": lambda W, K, R: rank_at_most(W, K, R * K - 1),
        "rank at most K": lambda W, K: rank_at_most(W, K, K),
    },
)
def rank_of_several_inputs(W: Array, K: int, R: int) -> Comparison:
    return rank_at_most(W, K, R * K)
