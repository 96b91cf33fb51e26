"""The induced norm inside CVXPY. Importing this module loads CVXPY, so `norm_expression` does that on first use."""

import math
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import nonneg_wrap
from scipy import sparse

from numerics.arrays import Array
from numerics.norm import induced_norm
from numerics.patches import Patches

_VALUE_TOL = 1e-8  # what CVXPY's interior-point solvers reach


class _Minimised(nonneg_wrap):  # type: ignore[misc]
    """An expression with free variables of its own, whose value is its least over them.

    A convex problem can only gain by lowering it, so its solver finds those. CVXPY's `partial_optimize` is meant for
    this, and fails in release 1.9.
    """

    def __init__(self, expression: Any, least: Callable[[], float | None]) -> None:
        self._least = least
        super().__init__(expression)

    def get_data(self) -> list[Any]:
        return [self._least]

    def _value_impl(self) -> Any:
        value = self._least()
        return None if value is None else np.float64(value)


def nuclear_form(patches: Patches, w: Any) -> Any:
    """Return 2 min |X|_* over the X with B*(X) = w, for a flat affine expression w."""
    a, places = patches.architecture, patches.table.ravel()
    # One entry of X for each pixel makes up what the others, which are free, leave of it.
    pixels, first = np.unique(places, return_index=True)
    pixels, first = pixels[pixels < w.size], first[pixels < w.size]
    fill = sparse.csr_array((np.full(len(pixels), math.sqrt(a.pixels)), (first, pixels)), shape=(len(places), w.size))
    entries, others = fill @ w, np.setdiff1d(np.arange(len(places)), first)
    if len(others):
        entries += (sparse.eye_array(len(places)) - fill @ patches.operator).tocsc()[:, others] @ cp.Variable(
            len(others)
        )
    norm = 2 * cp.normNuc(cp.reshape(entries, (patches.side, patches.positions), order="C"))
    if len(unread := np.setdiff1d(np.arange(w.size), pixels)):
        norm += cp.transforms.indicator([w[unread] == 0])

    def least() -> float | None:
        if w.value is None:
            return None
        value: Array = np.reshape(w.value, a.shape)
        if np.abs(value * ~np.asarray(patches.read)).max() > math.sqrt(_VALUE_TOL) * max(1.0, np.abs(value).max()):
            return math.inf
        return induced_norm(value * patches.read, a.kernel_size, channel_axis=0, tol=_VALUE_TOL, **a.keywords).value

    return _Minimised(norm, least)
