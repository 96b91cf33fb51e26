"""A stronger condition than Lemma 8's for realising every predictor, and why it is still not sufficient."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from reports import Comparison, at_most, claim, equal, label, strategies, vacuous
from theory.counterexamples.radicals import ExactNetwork, unknowns
from theory.networks import RationalNetwork, rationals, shift_rank


def spread_impulses(D: int, R: int, m: int) -> Any:
    """The predictor whose row r is e_{r(m+1)}: its first m shifts are as independent as D allows."""
    return np.eye(D, dtype=int)[np.arange(R) * (m + 1) % D]


def lemma_8_is_enough(D: int, K: int, R: int, C: int) -> Iterator[Comparison]:
    if min(R, D) > K * C:
        yield vacuous("Lemma 8 rules these sizes out")
        return
    for m in range(D):
        yield at_most(shift_rank(spread_impulses(D, R, m), m), C * (K + m), f"a network can reach this rank at m = {m}")


@claim(
    "lemma-8-stronger",
    place="Beyond Lemma 8",
    source="ours",
    statement=r"To realise every $W$, a network needs $C(K + m) \ge \min(D, R(m + 1))$ for every $m \ge 0$. Its "
    r"predictor and the first $m$ shifts of it span at most $C(K + m)$ dimensions, and for some $W$ they span "
    r"$\min(D, R(m + 1))$.",
    evidence="certified",
    theorems=["lemma_8_stronger"],
    scope="every D, K, R, C and m",
    inputs=lambda D, K, R, C: strategies.networks(D, K, C=C, R=R),
    examples=[
        {"D": 4, "K": 2, "R": 2, "C": 1, "conv": np.eye(2)[None], "linear": np.eye(4)[:1]},
    ],
    mutants={
        "one dimension fewer": {"ceiling": lambda C, K, m: C * (K + m) - 1},
        "shifts add no dimension": {"ceiling": lambda C, K, m: C * K},
        "Lemma 8's condition is sufficient": lemma_8_is_enough,
    },
    reaches=["stronger than Lemma 8"],
    rests_on=["eq-25", "lemma-8"],
    notes=[
        r"Lemma 8 is the case $m = 0$. For $D = 32$ and $K = R = 3$ it asks for one channel, and this asks for three.",
        r"The condition is not sufficient for every $W$: see lemma-8-not-sufficient.",
    ],
)
def shifts_bound_the_channels(
    conv: Any, linear: Any, D: int, K: int, R: int, C: int, ceiling: Any = lambda C, K, m: C * (K + m)
) -> Iterator[Comparison]:
    w = RationalNetwork(rationals(conv), rationals(linear)).predictor
    for m in range(D):
        yield at_most(shift_rank(w, m), ceiling(C, K, m), f"the network's rank at m = {m}")
        needed = min(D, R * (m + 1))
        yield equal(shift_rank(spread_impulses(D, R, m), m), needed, f"the rank that some W has at m = {m}")
        label("stronger than Lemma 8", min(R, D) <= K * C and needed > C * (K + m))


@claim(
    "lemma-8-not-sufficient",
    place="Beyond Lemma 8",
    source="ours",
    statement=r"Neither Lemma 8's condition nor the stronger one is sufficient. $D = 3$, $K = R = 2$ and $C = 1$ pass "
    r"both, yet no such network realises the columns $e_0$ and $(1, 1, 1)$.",
    evidence="symbolic",
    examples=[{"w": [[1, 0, 0], [1, 1, 1]]}],
    mutants={"nor the columns e₀ and e₁": {"w": [[1, 0, 0], [0, 1, 0]]}},
    rests_on=["lemma-8-stronger"],
)
def the_condition_is_not_sufficient(w: Any) -> Iterator[Comparison]:
    yield at_most([min(3, 2 * (m + 1)) for m in range(3)], [2 + m for m in range(3)], "the sizes pass, for each m")
    u, v = unknowns("u", 1, 2, 2), unknowns("v", 1, 3)
    equations = (ExactNetwork(u, v * sympy.sqrt(3)).predictor - w).ravel().tolist()
    basis = sympy.groebner(equations, *u.flat, *v.flat, order="grevlex")
    yield equal(basis.reduce(sympy.S.One)[1], 0, "1 modulo the equations, which is 0 if they have no solution")
