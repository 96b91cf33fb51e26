"""The predictors that a convolution with a pool can realise: the range of B*, which is a subspace.

One tap and one window give the predictor that averages the pixels which the tap reads in that window. These span the
range. They are products of one such vector for each axis, so everything here is done one axis at a time, with the
matrix A whose columns are those vectors. D B* B is the Kronecker product of the matrices A A^T.
"""

import math
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from numerics.arrays import Array
from numerics.machine import BLOCK_ENTRIES
from numerics.pooling import Pooling, along_axes
from theory.architecture import Architecture
from theory.errors import InvalidInput

MAX_LENGTH = 4096  # of the smaller side of A, where its decomposition takes some ten seconds
_MAX_ENTRIES = 2**26  # of an axis's basis, which is dense
# An eigenvalue of A A^T below this share of the largest is a zero. The others are above about 1 / D^2.
_ZERO = 1e-13


class _Eigenvectors(NamedTuple):
    """The eigenvalues of A A^T that are not zero, and orthonormal columns for them."""

    values: Array
    basis: Array


class Realisable:
    """The subspace, and D B* B on it. The methods take signals of shape (..., *spatial).

    >>> Realisable(Architecture.of((1, 4), 1, pool=2)).project(np.array([1.0, 3, 5, 5])).round(12)
    array([2., 2., 5., 5.])
    """

    def __init__(self, architecture: Architecture) -> None:
        self._axes = [_one_axis(architecture, axis) for axis in range(len(architecture.spatial))]

    @property
    def is_small(self) -> bool:
        """Whether every axis is within the limits of the decomposition, which all but `diagonal` need."""
        return all(map(_is_small, self._axes))

    @cached_property
    def diagonal(self) -> Array:
        """The diagonal of D B* B, in the spatial shape."""
        return np.asarray(reduce(np.multiply.outer, [_spanning_vectors(a).power(2).sum(axis=1) for a in self._axes]))

    @cached_property
    def eigenvalues(self) -> Array:
        """The eigenvalues of D B* B on the subspace, with one axis for each spatial axis."""
        return np.asarray(reduce(np.multiply.outer, [each.values for each in self._eigenvectors]))

    def project(self, w: Array) -> Array:
        """Return the nearest point of the subspace."""
        return self.filtered(w, 1.0)

    def filtered(self, w: Array, gains: Array | float) -> Array:
        """Project w, and multiply its part along each eigenvector by that one's gain."""
        bases = [each.basis for each in self._eigenvectors]
        return along_axes(along_axes(w, bases) * gains, [basis.T for basis in bases])

    @cached_property
    def _eigenvectors(self) -> list[_Eigenvectors]:
        return [_decomposed(a) for a in self._axes]


def _one_axis(a: Architecture, axis: int) -> Architecture:
    assert a.pool is not None
    own = slice(axis, axis + 1)
    padding = a.padding if a.padding == "circular" else a.padding[own]
    return Architecture(
        (1, a.spatial[axis]), a.kernel_size[own], padding, a.stride[own], a.dilation[own], pool=a.pool[own]
    )


def _spanning_vectors(a: Architecture) -> sparse.csr_array:
    """Return A for an architecture with one axis: a row for each pixel, and a column for each tap and window."""
    pixels = a.reads(0).ravel()
    read = np.flatnonzero(pixels >= 0)
    sums = sparse.csr_array((np.ones(len(read)), (pixels[read], read)), shape=(a.pixels, len(pixels)))
    return sparse.csr_array(sums @ sparse.kron(sparse.eye_array(a.side), Pooling(a).matrix, "csr"))


def _is_small(a: Architecture) -> bool:
    side = min(a.pixels, a.side * math.prod(a.positions))
    return side <= MAX_LENGTH and side * a.pixels <= _MAX_ENTRIES


@lru_cache(maxsize=4)
def _decomposed(a: Architecture) -> _Eigenvectors:
    """Decompose whichever of A A^T and A^T A is smaller."""
    columns = a.side * math.prod(a.positions)
    if not _is_small(a):
        raise InvalidInput(
            f"with a pool, an axis of {a.pixels:,} pixels and {columns:,} pairs of a tap and a window is past the "
            f"limit of {MAX_LENGTH:,} for the smaller number, or {_MAX_ENTRIES:,} for that times the pixels"
        )
    matrix = _spanning_vectors(a)
    is_wide = a.pixels <= columns
    values, vectors = linalg.eigh((matrix @ matrix.T if is_wide else matrix.T @ matrix).toarray(), driver="evd")
    kept = np.flatnonzero(values > _ZERO * values[-1])[::-1]
    # A last product with A puts the vectors in its range, to an accuracy that the squared matrix does not give.
    vectors = vectors[:, kept]
    if is_wide:
        blocks = np.array_split(vectors, 1 + columns * len(kept) // BLOCK_ENTRIES, axis=1)
        images = np.hstack([matrix @ (matrix.T @ block) for block in blocks])
    else:
        images = matrix @ vectors
    basis = linalg.qr(images, mode="economic")[0]
    basis[np.diff(matrix.indptr) == 0] = 0  # exactly, at the pixels that no tap reads
    return _Eigenvectors(values[kept], basis)
