"""Remark 1: more taps or more channels never cost more."""

from collections.abc import Iterator
from fractions import Fraction

from hypothesis import strategies as st

from numerics.arrays import Array
from reports import Comparison, at_most, claim, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import BELOW, GENERIC, IMPULSE
from reports.paper.support.optima import several_filters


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
        "it does not fall with K either": {"exchanged": True},
        "more taps always save 1%": {"c": BELOW},
        "more channels always save 1%": {"c_channels": BELOW},
    },
)
def monotone(
    w: Array, K: int, smaller: int, c: Fraction | int = 1, c_channels: Fraction | int = 1, exchanged: bool = False
) -> Iterator[Comparison]:
    more_taps, fewer_taps = (smaller, K) if exchanged else (K, smaller)
    yield at_most(regulariser(w, more_taps), ball(c) * regulariser(w, fewer_taps), "in K")
    several = several_filters(w, K)
    yield at_most(several.objective.union(several.cost), ball(c_channels) * regulariser(w, K), "in C")
