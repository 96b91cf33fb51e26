"""Inputs that several claims about the norm share."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from reports import strategies
from reports.checking.profiles import Profile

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
    return {"D": array.shape[-1], "K": K} | ({"w": array} if array.ndim == 1 else {"W": array, "R": len(array)})


# Neither has a symmetry, a vanishing Fourier coefficient or a deficient rank, behind which a mutant could hide.
GENERIC = case([3, -1, 2, 0, 1, -2, 4], 3)
GENERIC_PAIR = case([[3, -1, 2, 0, 1], [1, 4, 0, -2, 2]], 2)

IMPULSE = case([1, 0, 0, 0, 0, 0], 3)
ONES = case([1, 1, 1, 1, 1, 1], 3)

# The last two provably need two channels. They are what catches a mutant that has too few.
NEIGHBOURS = case([1, 1, 0], 2)
OVERLAP = case([[1, 1, 0], [0, 1, 1]], 2)
UNIT_PAIR = case([[1, 0], [0, 1]], 1)


def with_its_shift(w: Any) -> Any:
    """Return two input channels, w and w one place later. This makes `OVERLAP` of `NEIGHBOURS`."""
    return np.stack([w, np.roll(w, 1)])


def tilings(profile: Profile, allowed: Callable[[int, int, int], bool]) -> st.SearchStrategy[dict[str, Any]]:
    """A pattern p whose length P is a proper divisor of D, and a kernel size, with `allowed(P, K, D)`."""
    lengths = range(1, profile.length + 1)
    sizes = [(P, K, D) for D in lengths for K in lengths[:D] for P in range(1, D) if D % P == 0 and allowed(P, K, D)]
    periods = st.sampled_from(sorted({P for P, _, _ in sizes}))
    return periods.flatmap(
        lambda P: st.builds(
            lambda p, size: {"p": p, **size},
            strategies.signals(P),
            st.sampled_from([{"D": D, "K": K} for period, K, D in sizes if period == P]),
        )
    )


def tiling(pattern: Sequence[int], repeats: int, K: int) -> dict[str, Any]:
    """Return an example of `tilings`."""
    return {"p": np.array(pattern, dtype=float), "D": len(pattern) * repeats, "K": K}
