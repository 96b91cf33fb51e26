"""Long sums, taken pairwise so that their rounding does not grow with their length.

BLAS adds terms in sequence. Where they are alike, as for a constant signal, every addition rounds the same way, and a
million terms can lose five digits. That is harmless inside a step, but not in the bounds that a solver reports.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array

_RUN = 1024  # terms that are left to BLAS and LAPACK, which lose no more than 1e-14 on so many


def inner(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Return the real part of the inner product of two arrays of one shape."""
    if first.size <= _RUN:
        return float(np.vdot(first, second).real)
    return float((first.conj() * second).real.sum())  # numpy's own sum is pairwise


def gram(matrix: Array) -> Array:
    """Return matrix @ matrix.T."""
    columns = matrix.shape[1]
    if columns <= max(_RUN, len(matrix)):
        return matrix @ matrix.T
    return gram(matrix[:, : columns // 2]) + gram(matrix[:, columns // 2 :])


def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """Return the thin singular value decomposition, as `numpy.linalg.svd` does, through a pairwise QR factorisation."""
    if len(matrix) < matrix.shape[1]:
        left, values, right = svd(matrix.T)
        return right.T, values, left.T
    q, r = _tall_qr(matrix)
    left, values, right = np.linalg.svd(r)
    return q @ left, values, right


def _tall_qr(matrix: Array) -> tuple[Array, Array]:
    """Factor each half of the rows, and then the two triangles together."""
    rows, columns = matrix.shape
    if rows <= max(_RUN, 4 * columns):
        q, r = np.linalg.qr(matrix)
        return np.asarray(q), np.asarray(r)
    top_q, top_r = _tall_qr(matrix[: rows // 2])
    bottom_q, bottom_r = _tall_qr(matrix[rows // 2 :])
    q, r = np.linalg.qr(np.vstack([top_r, bottom_r]))
    return np.vstack([top_q @ q[:columns], bottom_q @ q[columns:]]), np.asarray(r)
