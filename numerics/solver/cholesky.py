"""Cholesky's method for matrices that are positive definite but for rounding.

Where a factorisation breaks down, the diagonal is raised by the least of a few relative shifts that lets it go through.
`_with_least_shift` is that guard, and the functions around it differ only in how the matrix is stored.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from numerics.arrays import Array
from theory.architecture import Indices

_SHIFTS = (1e-15, 1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3)  # relative to the diagonal, from rounding upwards
_ROUTINES: dict[type, Any] = {np.float32: (lapack.spotrf, blas.strsv), np.float64: (lapack.dpotrf, blas.dtrsv)}

FactorT = TypeVar("FactorT")


def _with_least_shift(factor: Callable[[float], FactorT | None], shifts: Sequence[float] = _SHIFTS) -> FactorT:
    """Return `factor(shift)` for the first shift at which that is not None, or raise LinAlgError."""
    for shift in shifts:
        result = factor(shift)
        if result is not None:
            return result
    raise np.linalg.LinAlgError("the matrix is not positive definite")


def _raised(diagonal: NDArray[Any], shift: float) -> NDArray[Any]:
    """Raise each entry in proportion to itself. The second-order term lifts an entry that is zero."""
    raised: NDArray[Any] = diagonal + shift * (diagonal + shift * diagonal.max())
    return raised


def positive_solver(matrix: NDArray[Any]) -> Callable[[Array], Array]:
    """Factor a symmetric matrix, of which only the upper triangle is read, and return b -> matrix^-1 b.

    The work is done in the matrix's own precision. The solver takes one vector at a time.
    """
    potrf, trsv = _ROUTINES[matrix.dtype.type]

    def factor(shift: float) -> Any:
        shifted = matrix.copy()
        if shift:
            np.fill_diagonal(shifted, _raised(np.abs(matrix.diagonal()), shift))
        root, failed = potrf(shifted.T, lower=1, overwrite_a=1, clean=0)
        return None if failed else root

    root = _with_least_shift(factor, (0.0, *_SHIFTS))

    def solve(right: Array) -> Array:
        # For one vector, two triangular solves take a quarter of the time of LAPACK's potrs.
        forward = trsv(root, right, lower=1)
        return np.asarray(trsv(root, forward, lower=1, trans=1), np.float64)

    return solve


def banded_cholesky(band: Array) -> Array:
    """Return L in LAPACK's lower band storage, given band[j, i - j] = matrix[i, j]. The diagonal is overwritten."""
    diagonal = band[:, 0].copy()

    def factor(shift: float) -> Array | None:
        band[:, 0] = _raised(diagonal, shift)
        root, failed = lapack.dpbtrf(band.T, lower=1)
        return None if failed else root

    return _with_least_shift(factor)


def pivoted_cholesky(matrix: Array) -> tuple[Array, Indices]:
    """Return a lower triangular L, whose columns fall in length, and an order with L L^T = matrix[order][:, order]."""

    def factor(shift: float) -> tuple[Array, Indices] | None:
        shifted = matrix + np.eye(len(matrix)) * (shift * matrix.diagonal().max())
        root, pivots, rank, _ = lapack.dpstrf(shifted.T, lower=1, tol=0.0, overwrite_a=1)
        if rank < len(matrix):
            return None
        return np.asfortranarray(np.tril(root)), pivots - 1

    return _with_least_shift(factor)


def is_positive_definite(matrix: Array) -> bool:
    """Say whether Cholesky's method goes through with no shift. The matrix is overwritten."""
    _, failed = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)
    return not failed
