"""An average pool as a linear map P, from the positions of a convolution to the windows that the linear layer reads."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse

from numerics.arrays import Array
from numerics.machine import SMALL_CACHE_ENTRIES
from theory.architecture import Architecture


class Pooling:
    """P is the Kronecker product of one matrix for each axis. Without a pool it is the identity, and costs nothing.

    >>> Pooling(Architecture.of((1, 5), 1, pool=2)).forward(np.array([1.0, 3, 5, 7, 9]))
    array([2., 6.])
    """

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture

    @cached_property
    def axes(self) -> list[sparse.csr_array]:
        """The matrix of each axis, with a row for each position of the convolution and a column for each window."""
        a = self._architecture
        if a.pool is None:
            return [sparse.eye_array(count, format="csr") for count in a.conv_positions]
        matrices = []
        for windows, count in zip(a.pool, a.conv_positions, strict=True):
            starts, stops, divisors = np.array(windows).T
            lengths = stops - starts
            ends = np.cumsum(lengths)
            rows = np.arange(ends[-1]) + np.repeat(stops - ends, lengths)
            weights = np.repeat(1 / divisors, lengths)
            matrices.append(sparse.csc_array((weights, rows, np.append(0, ends)), (count, len(windows))).tocsr())
        return matrices

    @property
    def matrix(self) -> sparse.csr_array:
        """P, on flat positions and windows."""
        return sparse.csr_array(reduce(lambda outer, inner: sparse.kron(outer, inner, "csr"), self.axes))

    @property
    def norm_bound(self) -> float:
        """A bound on |P|_2: the root of its largest row sum times its largest column sum."""
        if self._architecture.pool is None:
            return 1.0
        return math.sqrt(math.prod(axis.sum(axis=0).max() * axis.sum(axis=1).max() for axis in self.axes))

    def forward(self, hidden: Array) -> Array:
        """Average (..., *conv_positions) over the windows, which gives (..., *positions)."""
        return hidden if self._architecture.pool is None else along_axes(hidden, self._factors)

    def adjoint(self, linear: Array) -> Array:
        """Share (..., *positions) out among the positions of each window, which gives (..., *conv_positions)."""
        return linear if self._architecture.pool is None else along_axes(linear, [each.T for each in self._factors])

    @cached_property
    def _factors(self) -> list[Any]:
        """`axes`, with each small matrix dense, since a product with it is then quicker."""
        return [axis.toarray() if math.prod(axis.shape) <= SMALL_CACHE_ENTRIES else axis for axis in self.axes]


def along_axes(array: Array, matrices: Sequence[Any]) -> Array:
    """Multiply each of the last axes, as a row vector, by its own dense or sparse matrix."""
    for axis, matrix in enumerate(matrices, array.ndim - len(matrices)):
        moved = np.moveaxis(array, axis, -1)
        product = moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1]) @ matrix
        array = np.moveaxis(product.reshape(*moved.shape[:-1], matrix.shape[1]), -1, axis)
    return np.ascontiguousarray(array)
