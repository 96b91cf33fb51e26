"""Inputs that several claims share."""

import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from reports import Profile, strategies

ABOVE, BELOW = Fraction(101, 100), Fraction(99, 100)
"""The factors by which mutants move a constant."""


def one_input(D: int, K: int) -> dict[str, Any]:
    """A predictor w of shape (D,), and a kernel size."""
    return {"w": strategies.signals(D)}


def several_inputs(D: int, K: int, R: int) -> dict[str, Any]:
    """A predictor W of shape (R, D), and a kernel size."""
    return {"W": strategies.multichannel_signals(R, D)}


def case(values: ArrayLike, K: int) -> dict[str, Any]:
    """Return a predictor of shape (D,) or (R, D) as an example of `one_input` or `several_inputs`."""
    array = np.array(values, dtype=float)
    sizes = {"D": array.shape[-1], "K": K}
    return {**sizes, "w": array} if array.ndim == 1 else {**sizes, "W": array, "R": len(array)}


# Neither has a symmetry, a vanishing Fourier coefficient or a deficient rank, behind which a mutant could hide.
GENERIC = case([3, -1, 2, 0, 1, -2, 4], 3)
GENERIC_PAIR = case([[3, -1, 2, 0, 1], [1, 4, 0, -2, 2]], 2)

IMPULSE = case([1, 0, 0, 0, 0, 0], 3)
ONES = case([1, 1, 1, 1, 1, 1], 3)

NEIGHBOURS = case([1, 1, 0], 2)

# These two provably need two channels, so they catch a mutant that has too few.
OVERLAP = case([[1, 1, 0], [0, 1, 1]], 2)
UNIT_PAIR = case([[1, 0], [0, 1]], 1)


def with_its_shift(w: Any) -> Any:
    """Return two input channels, w and w one place later. This makes `OVERLAP` of `NEIGHBOURS`."""
    return np.stack([w, np.roll(w, 1)])


def tilings(profile: Profile, allowed: Callable[[int, int, int], bool]) -> st.SearchStrategy[dict[str, Any]]:
    """A pattern p whose length P is a proper divisor of D, and a kernel size, with `allowed(P, K, D)`."""
    sizes_by_period: dict[int, list[dict[str, int]]] = {}
    for D in range(1, profile.length + 1):
        for K, P in itertools.product(range(1, D + 1), range(1, D)):
            if D % P == 0 and allowed(P, K, D):
                sizes_by_period.setdefault(P, []).append({"D": D, "K": K})

    def with_period(P: int) -> st.SearchStrategy[dict[str, Any]]:
        return st.builds(lambda p, sizes: {"p": p, **sizes}, strategies.signals(P), st.sampled_from(sizes_by_period[P]))

    return st.sampled_from(sorted(sizes_by_period)).flatmap(with_period)


def tiling(pattern: Sequence[int], repeats: int, K: int) -> dict[str, Any]:
    """Return an example of `tilings`."""
    return {"p": np.array(pattern, dtype=float), "D": len(pattern) * repeats, "K": K}


def any_length(D: int) -> dict[str, Any]:
    """A predictor w of shape (D,), for a claim that fixes the kernel size."""
    return {"w": strategies.signals(D)}


def any_matrix(D: int, R: int) -> dict[str, Any]:
    """A predictor W of shape (R, D), for a claim that fixes the kernel size."""
    return {"W": strategies.multichannel_signals(R, D)}


def without_kernel(example: dict[str, Any]) -> dict[str, Any]:
    """Return a `case` as an example of `any_length` or `any_matrix`."""
    return {name: value for name, value in example.items() if name != "K"}


def with_channels(profile: Profile) -> list[dict[str, int]]:
    """Every D, K and C at which an identity is checked."""
    return [{**size, "C": C} for size in strategies.every_size(profile) for C in range(1, profile.channels + 1)]


def with_inputs(profile: Profile) -> list[dict[str, int]]:
    """Every D, K, C and R at which an identity is checked."""
    return [{**size, "R": R} for size in with_channels(profile) for R in range(1, profile.channels + 1)]


def lengths_from_two(profile: Profile) -> list[dict[str, int]]:
    """Every D >= 2 at which an identity is checked."""
    return [{"D": D} for D in range(2, profile.symbolic_length + 1)]
