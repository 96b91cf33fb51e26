"""Lemma 7's four bounds, and the predictors that attain them. One enclosure covers every number of channels."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from reports import Comparison, Profile, at_most, claim, equal, vacuous
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import ABOVE, BELOW, IMPULSE, ONES, case, one_input, tiling, tilings
from theory.arithmetic.ball_arrays import dft, l1, l2

HEIGHTS = st.integers(-64, 64).filter(bool).map(lambda n: n / 8)


def l2_lower(w: Array, K: int) -> arb:
    return 2 * (arb(len(w)) / K).sqrt() * l2(dft(w))


def l2_upper(w: Array) -> arb:
    return 2 * arb(len(w)).sqrt() * l2(dft(w))


def l1_lower(w: Array) -> arb:
    return 2 * l1(dft(w))


def l1_upper(w: Array, K: int, floor: bool = False) -> arb:
    return 2 * arb(len(w) // K if floor else math.ceil(len(w) / K)).sqrt() * l1(dft(w))


@claim(
    "lemma-7-l2-lower",
    place="Lemma 7",
    statement=r"$\mathcal{R}_{K,C}(w) \ge 2\sqrt{D/K}\,\|\hat w\|_2$.",
    evidence="certified",
    theorems=["lemma_7_l2_lower"],
    scope="every D, K and C",
    inputs=one_input,
    examples=[ONES],
    rests_on=["eq-22"],
    mutants={"constant 1% larger": {"c": ABOVE}, "K - 1 for K": {"fewer_taps": 1}},
)
def above_l2(w: Array, K: int, c: Fraction | int = 1, fewer_taps: int = 0) -> Comparison:
    return at_most(ball(c) * l2_lower(w, max(1, K - fewer_taps)), regulariser(w, K))


@claim(
    "lemma-7-l2-upper",
    place="Lemma 7",
    statement=r"$\mathcal{R}_{K,C}(w) \le 2\sqrt{D}\,\|\hat w\|_2$.",
    evidence="certified",
    theorems=["lemma_7_l2_upper"],
    scope="every D, K and C",
    inputs=one_input,
    examples=[IMPULSE],
    rests_on=["lemma-3", "remark-1"],
    mutants={"constant 1% smaller": {"c": BELOW}},
)
def below_l2(w: Array, K: int, c: Fraction | int = 1) -> Comparison:
    return at_most(regulariser(w, K), ball(c) * l2_upper(w))


@claim(
    "lemma-7-l1-lower",
    place="Lemma 7",
    statement=r"$\mathcal{R}_{K,C}(w) \ge 2\|\hat w\|_1$.",
    evidence="certified",
    theorems=["lemma_7_l1_lower"],
    scope="every D, K and C",
    inputs=one_input,
    examples=[IMPULSE],
    rests_on=["lemma-2", "theorem-4", "remark-1"],
    mutants={"constant 1% larger": {"c": ABOVE}},
)
def above_l1(w: Array, K: int, c: Fraction | int = 1) -> Comparison:
    return at_most(ball(c) * l1_lower(w), regulariser(w, K))


@claim(
    "lemma-7-l1-upper",
    place="Lemma 7",
    statement=r"$\mathcal{R}_{K,C}(w) \le 2\sqrt{\lceil D/K \rceil}\,\|\hat w\|_1$.",
    evidence="certified",
    theorems=["lemma_7_l1_upper"],
    scope="every D, K and C",
    inputs=one_input,
    examples=[ONES, case(-np.ones(5), 2)],
    rests_on=["corollary-6"],
    mutants={
        "constant 1% smaller": {"c": BELOW},
        "floor for ceiling": {"floor": True},
        "the spectrum has a real square root at frequency 0, as the proof needs": lambda w: at_most(0, dft(w)[0].real),
    },
)
def below_l1(w: Array, K: int, c: Fraction | int = 1, floor: bool = False) -> Comparison:
    return at_most(regulariser(w, K), ball(c) * l1_upper(w, K, floor))


def impulses(D: int, K: int) -> dict[str, Any]:
    return {"w": st.builds(lambda height, place: height * np.eye(D)[place], HEIGHTS, st.integers(0, D - 1))}


def with_neighbour(w: Array, weight: float) -> Array:
    """Add a copy of w, one place later: the mutants' way to leave the predictors for which a bound is tight."""
    return w + weight * np.roll(w, 1)


@claim(
    "tight-l1-lower",
    place="Remark after Lemma 7",
    statement=r"The lower bound $2\|\hat w\|_1$ is an equality at $w = e_0$, its shifts and their multiples.",
    evidence="certified",
    theorems=["tight_l1_lower"],
    scope="every D, K and C",
    inputs=impulses,
    examples=[IMPULSE],
    rests_on=["lemma-7-l1-lower"],
    mutants={"1% above the bound": {"c": ABOVE}, "also with a second entry": {"neighbour": 1}},
)
def l1_lower_is_tight(w: Array, K: int, c: Fraction | int = 1, neighbour: float = 0) -> Comparison:
    w = with_neighbour(w, neighbour)
    return equal(regulariser(w, K), ball(c) * l1_lower(w))


@claim(
    "tight-l2-upper",
    place="Remark after Lemma 7",
    statement=r"The upper bound $2\sqrt{D}\,\|\hat w\|_2$ is an equality at $w = e_0$, its shifts and their multiples.",
    evidence="certified",
    theorems=["tight_l2_upper"],
    scope="every D, K and C",
    inputs=impulses,
    examples=[IMPULSE],
    rests_on=["lemma-7-l2-upper"],
    mutants={"1% below the bound": {"c": BELOW}, "also with a second entry": {"neighbour": 1}},
)
def l2_upper_is_tight(w: Array, K: int, c: Fraction | int = 1, neighbour: float = 0) -> Comparison:
    w = with_neighbour(w, neighbour)
    return equal(regulariser(w, K), ball(c) * l2_upper(w))


@claim(
    "tight-l2-lower",
    place="Remark after Lemma 7",
    statement=r"The lower bound $2\sqrt{D/K}\,\|\hat w\|_2$ is an equality at constant $w$.",
    evidence="certified",
    theorems=["tight_l2_lower"],
    scope="every D, K and C",
    inputs=lambda D, K: {"w": HEIGHTS.map(lambda height: np.full(D, height))},
    examples=[ONES],
    rests_on=["lemma-7-l2-lower"],
    mutants={"1% above the bound": {"c": ABOVE}, "also with one entry set to zero": {"zeros": 1}},
)
def l2_lower_is_tight(w: Array, K: int, c: Fraction | int = 1, zeros: int = 0) -> Comparison:
    w[:zeros] = 0
    return equal(regulariser(w, K), ball(c) * l2_lower(w, K))


def nested_tilings(profile: Profile) -> st.SearchStrategy[dict[str, Any]]:
    return tilings(profile, lambda P, K, D: K % P == 0 and D % K == 0)


@claim(
    "tight-l1-upper",
    place="Remark after Lemma 7",
    statement=r"The upper bound $2\sqrt{\lceil D/K \rceil}\,\|\hat w\|_1$ is an equality if $K$ divides $D$ and $w$ "
    r"repeats a pattern whose length divides $K$.",
    evidence="certified",
    theorems=["tight_l1_upper"],
    scope="every C, and P dividing K dividing D",
    inputs=nested_tilings,
    examples=[tiling([1, 0], 2, 1), tiling([1, -2], 6, 4), tiling([3], 3, 1), tiling([1, 2], 2, 4)],
    reaches=["K=1", "K=D", "D>=12"],
    rests_on=["lemma-7-l1-upper", "lemma-17b"],
    mutants={"1% below the bound": {"c": BELOW}, "for a pattern of any length": {"any_period": True}},
)
def l1_upper_is_tight(p: Array, D: int, K: int, c: Fraction | int = 1, any_period: bool = False) -> Comparison:
    if K % len(p) and not any_period:
        return vacuous("the pattern's length does not divide K")
    w = np.tile(p, D // len(p))
    return equal(regulariser(w, K), ball(c) * l1_upper(w, K))
