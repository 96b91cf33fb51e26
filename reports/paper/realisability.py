"""How many output channels it takes to realise every predictor with R input channels, at any cost (Appendix D.2)."""

from collections.abc import Callable, Iterator

import numpy as np

from numerics.arrays import Array
from reports import at_most, claim, label, strategies
from reports.checking.profiles import Profile
from reports.paper.support.identities import Algebra
from reports.records.report import Comparison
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
    C = max(1, min(R, D // K if floor else -(-D // K)) - fewer)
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
