"""How many output channels it takes to realise every predictor with R input channels, at any cost (Appendix D.2)."""

import math
from collections.abc import Iterator

import numpy as np

from reports import Comparison, Profile, at_most, claim, strategies
from reports.paper.support.identities import Algebra, responses
from reports.paper.support.inputs import with_inputs


@claim(
    "eq-25",
    place="Eq. 25",
    statement=r"$W = \sum_c \tilde V_c \underline{U}_c$, where the $D \times K$ matrix $\tilde V_c$ holds the first "
    r"$K$ shifts of $V_c / \sqrt D$ and $\underline{U}_c$ is $K \times R$. So $W$ has rank at most $KC$.",
    evidence="symbolic",
    theorems=["eq_25"],
    scope="every D, K, R and C",
    examples=with_inputs,
    rests_on=["eq-11"],
    mutants={"shifts the other way": {"direction": -1}, "no division by sqrt(D)": {"normalised": False}},
)
def low_rank_form(D: int, K: int, C: int, R: int, direction: int = 1, normalised: bool = True) -> Comparison:
    algebra = Algebra(D, u=(R, K, C), v=(D, C))
    U, V = algebra.unknowns
    shifts = np.hstack([np.roll(V, direction * k, axis=0) for k in range(K)])
    scale = algebra.sqrt(D, over=D) if normalised else 1
    return algebra.identity(responses(algebra, U, V).T, scale * shifts @ U.reshape(R, K * C).T)


def every_width(profile: Profile) -> list[dict[str, int]]:
    return [size | {"R": R} for size in strategies.every_size(profile) for R in range(1, profile.symbolic_length + 2)]


@claim(
    "d2-sufficient",
    place="Appendix D.2",
    statement=r"$C \ge \min(R, D)$ channels realise every $W$, and are not always needed: "
    r"$C = \min(R, \lceil D/K \rceil)$ are enough.",
    evidence="symbolic",
    theorems=["d2_sufficient"],
    scope="every D, K, R and C",
    examples=every_width,
    rests_on=["eq-25"],
    notes=[r"The smaller count goes beyond the paper. It takes $V_c = e_{cK}$, and cuts $W$ into kernels."],
    mutants={"floor for ceiling": {"floor": True}, "one channel fewer": {"fewer": 1}},
)
def channels_enough(D: int, K: int, R: int, floor: bool = False, fewer: int = 0) -> Iterator[Comparison]:
    C = max(1, min(R, D // K if floor else math.ceil(D / K)) - fewer)
    # A construction that fails refutes nothing, so a mutant is caught only where Lemma 8 rules out every other one.
    yield at_most(min(R, D), K * C, "Lemma 8 allows it")
    algebra = Algebra(D, w=(R, D))
    (W,) = algebra.unknowns
    if C == R:
        U, V = np.eye(R * K, dtype=object)[:, ::K].reshape(R, K, C), W.T
    elif C * K >= D:
        U = np.hstack([W, np.zeros((R, C * K - D), dtype=object)]).reshape(R, C, K).mT
        V = np.eye(D, dtype=object)[:, ::K]
    else:
        return
    realised = np.stack([algebra.predictor(bank, V * algebra.sqrt(D)) for bank in U])
    yield algebra.identity(realised, W, "the network realises a general W")
