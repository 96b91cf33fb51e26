"""Coordinates v for the predictors that fixed kernels realise, in which the least linear layer has |V| = |v|."""

import numpy as np
from scipy.linalg import blas, lapack

from numerics.arrays import Array

_RANK_NOISE = 1e-15  # a pivot of S this far below the largest is rounding


class Whitening:
    """S = A A^T in the samples' span, by Cholesky's method with pivoting. A is tall if S is singular to rounding.

    A predictor with the coordinates t in the span is t = A v, and it equals S c for the dual point c = A^-T v.
    """

    def __init__(self, matrix: Array) -> None:
        root, pivots, self.rank, _ = lapack.dpstrf(matrix, lower=1, tol=_RANK_NOISE * matrix.diagonal().max())
        triangle = np.tril(root[:, : self.rank])
        self.factor: Array = triangle[np.argsort(pivots)]
        self._pivots = pivots[: self.rank] - 1
        self._square = np.asfortranarray(triangle[: self.rank])

    def whitened(self, t: Array) -> Array:
        """Return A^-1 t, for the columns t of a matrix."""
        return np.asarray(blas.dtrsm(1.0, self._square, t[self._pivots], lower=1))

    def dual_point(self, v: Array) -> Array:
        """Return A^-T v, which is 0 outside the pivots."""
        c = np.zeros((len(self.factor), v.shape[1]))
        c[self._pivots] = blas.dtrsm(1.0, self._square, v, lower=1, trans_a=1)
        return c
