"""The map S(G) z = B*(G B(z)), from a dual point to a predictor, as a banded matrix.

For kernels U with G = U^T U, the least |V|^2 that realises w is <w, S^-1 w>. S joins two pixels only if one patch holds
both, so it is banded once the pixels are in a good order. With circular padding and unit steps it is the spectrum.

Under a pool, S is singular. The factor's raised diagonal then leaves an arbitrary part in S^-1 w, which B does not see.
"""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.linalg import blas

from numerics.arrays import Array
from numerics.machine import FLOPS_PER_ASSEMBLY, Cost
from numerics.pooling import Pooling
from numerics.solver.cholesky import banded_cholesky
from theory.architecture import Architecture, Indices

_BLOCK = 64  # rows in a block of the forward substitution, at least: enough for matrix products to run at full speed


class _Axis:
    """The pixels of one axis that are read, in an order that keeps those that S joins close together.

    S joins the pixels that two taps read at one position, or under a pool at two positions of one window. Their
    distance, the lag, is a multiple of `_step`.
    """

    def __init__(self, architecture: Architecture, axis: int) -> None:
        self.size, self.taps = architecture.spatial[axis], architecture.kernel_size[axis]
        self._architecture, self._axis = architecture, axis
        self._wraps = architecture.padding == "circular"
        self.window = max(stop - start for start, stop, _ in architecture.pool[axis]) if architecture.pool else 1
        dilation, stride = architecture.dilation[axis], architecture.stride[axis]
        self._step = dilation if self.window == 1 else math.gcd(dilation, stride)
        longest = ((self.taps - 1) * dilation + (self.window - 1) * stride) // self._step
        self.lag_count = min(2 * longest + 1, (2 * self.taps - 1) * (2 * self.window - 1))  # at most
        # This is how far apart two joined pixels can lie in the order. Folding a circle doubles it.
        self.reach = min(self.size - 1, 2 * longest if self._wraps else longest)

    @cached_property
    def readers(self) -> Indices:
        """The position at which each tap reads each pixel, (D, K), or -1. Positions in no window do not count."""
        table = np.full((self.size + 1, self.taps), -1)
        used = np.flatnonzero(self._architecture.used_positions(self._axis))
        table[self._architecture.reads(self._axis)[:, used], np.arange(self.taps)[:, None]] = used
        return table[:-1]

    @cached_property
    def pixels(self) -> Indices:
        """The pixels that some tap reads, in order."""
        if self._wraps:  # each cycle of the dilation is folded in half, which brings its two ends together
            cycles = math.gcd(self._step, self.size)
            turn = np.arange(self.size // cycles)
            turn = np.where(turn % 2, len(turn) - 1 - turn // 2, turn // 2)
            order = np.add.outer(np.arange(cycles), turn * self._step).ravel() % self.size
        else:
            order = np.argsort(np.arange(self.size) % self._step, kind="stable")
        return np.asarray(order[self.readers.max(axis=1)[order] >= 0])

    @cached_property
    def partners(self) -> Indices:
        """The place in `pixels` of the pixel that lies each lag away from each, or -1."""
        place = np.full(self.size + 1, -1)
        place[self.pixels] = np.arange(len(self.pixels))
        other = np.add.outer(self.pixels, self._lags)
        return np.asarray(place[other % self.size if self._wraps else np.clip(other, -1, self.size)])

    def summed(self, by_taps: Array) -> Array:
        """Sum an array (tap k, difference j - k, ...) into (pixel, lag, ...), over the taps that read each pixel."""
        readers = self.readers[self.pixels]
        if self._architecture.pool is None:
            return np.tensordot((readers >= 0).astype(np.float64), by_taps, 1)
        sums = np.zeros((len(readers), len(self._lags), *by_taps.shape[2:]))
        for weights, lags in zip(self._overlaps, self._lag_table, strict=True):
            sums[:, np.searchsorted(self._lags, lags)] += np.tensordot(weights[readers], by_taps, 1)
        return sums

    @cached_property
    def _lag_table(self) -> Indices:
        """The lag for each difference of two positions in a window, and each difference of two taps."""
        positions = np.arange(1 - self.window, self.window) * self._architecture.stride[self._axis]
        return np.add.outer(positions, np.arange(1 - self.taps, self.taps) * self._architecture.dilation[self._axis])

    @cached_property
    def _lags(self) -> Indices:
        return np.unique(self._lag_table)

    @cached_property
    def _overlaps(self) -> Array:
        """The entries [m, m + d] of P P^T, with a row for each difference d. A last column of zeros stands for -1."""
        pool = Pooling(self._architecture).axes[self._axis]
        products = (pool @ pool.T).tocoo()
        overlaps = np.zeros((2 * self.window - 1, pool.shape[0] + 1))
        overlaps[products.col - products.row + self.window - 1, products.row] = products.data
        return overlaps


class Band:
    """The layout of S for one architecture. It is built on first use, so the `cost` of a factor can be read first."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self._axes = [_Axis(architecture, axis) for axis in range(len(architecture.spatial))]
        # The band is narrowest if the axis that a patch covers least varies slowest.
        self._nesting = sorted(range(len(self._axes)), key=lambda i: self._axes[i].reach / self._axes[i].size)
        width = 0
        for axis in (self._axes[i] for i in self._nesting):
            width = width * axis.size + axis.reach
        self.width = (width + 1) * architecture.inputs  # at least the number of diagonals on and below the main one
        unknowns = math.prod(architecture.shape)
        lags = math.prod(axis.lag_count for axis in self._axes)
        entries = unknowns * architecture.inputs * lags
        terms = max(axis.taps * (2 * axis.window - 1) for axis in self._axes)  # in each entry
        self.cost = Cost(
            work=unknowns * self.width**2 + entries * (FLOPS_PER_ASSEMBLY + 2 * terms),
            memory=8 * (4 * unknowns * self.width + 5 * entries),
        )

    @cached_property
    def order(self) -> Indices:
        """The flat place in an input of each unknown. Pixels that no tap reads are left out."""
        a = self.architecture
        places = np.arange(math.prod(a.shape)).reshape(a.shape)
        places = places[np.ix_(np.arange(a.inputs), *(axis.pixels for axis in self._axes))]
        return places.transpose(*(i + 1 for i in self._nesting), 0).ravel()

    @cached_property
    def readers(self) -> Indices:
        """The flat position at which each tap reads each pixel, (unknowns / R, K), or -1."""
        table: Indices = np.zeros((1, 1), dtype=np.intp)
        for axis, count in zip(self._axes, self.architecture.conv_positions, strict=True):
            outer, inner = table[:, None, :, None], axis.readers[None, :, None, :]
            table = np.where((outer < 0) | (inner < 0), -1, outer * count + inner).reshape(len(table) * axis.size, -1)
        return table[self.order[:: self.architecture.inputs]]

    @cached_property
    def _layout(self) -> tuple[Indices, Indices, int]:
        """Which of the entries in `matrix` lie on or below the diagonal, where they go, and the number of diagonals."""
        inputs = self.architecture.inputs
        row, column = np.arange(inputs)[:, None], np.arange(inputs)[None]
        valid = np.ones((1, 1), dtype=bool)
        step = inputs
        # From the fastest axis to the slowest, each puts its pixel and its lag in front of the indices so far.
        for axis in (self._axes[i] for i in reversed(self._nesting)):
            spread = (..., *[None] * row.ndim)
            row = np.arange(len(axis.pixels))[:, None][spread] * step + row
            column = axis.partners[spread] * step + column
            valid = (axis.partners >= 0)[spread] & valid
            step *= len(axis.pixels)
        below = row - column
        source = np.flatnonzero(valid & (below >= 0))
        below = below.ravel()[source]
        width = int(below.max()) + 1
        columns = np.broadcast_to(column, (*valid.shape[:-2], inputs, inputs)).ravel()[source]
        return source, columns * width + below, width

    def matrix(self, gram: Array) -> Array:
        """Return S(G) in LAPACK's lower band storage: entry [j, i - j] is S[i, j]."""
        a, count = self.architecture, len(self._axes)
        # G's indices are put in the order (r, s, k, j, k', j', ...), with the two taps of the slowest axis last.
        order = [0, count + 1]
        for i in reversed(self._nesting):
            order += [i + 1, i + count + 2]
        values = gram.reshape((a.inputs, *a.kernel_size) * 2).transpose(order) / a.pixels
        for axis in (self._axes[i] for i in self._nesting):
            # The last two axes, taps k and j, become the pixel that k reads and the lag. They move to the front.
            taps = np.arange(axis.taps)
            lags = np.zeros((axis.taps, 2 * axis.taps - 1, *values.shape[:-2]))
            lags[taps[:, None], taps - taps[:, None] + axis.taps - 1] = np.moveaxis(values, (-2, -1), (0, 1))
            values = axis.summed(lags)
        # The pairs (pixel, lag) have come out with the fastest axis first, and `_layout` has it last.
        pairs = np.arange(2 * count).reshape(count, 2)[::-1]
        values = values.transpose(*pairs.ravel(), -2, -1)
        source, target, width = self._layout
        return np.asarray(np.bincount(target, values.ravel()[source], len(self.order) * width).reshape(-1, width))

    def factor(self, gram: Array, ridge: Array | float = 0.0) -> "BandFactor":
        """Factor S(G) + diag(ridge), raising its diagonal by as little as rounding needs."""
        matrix = self.matrix(gram)
        matrix[:, 0] += self.unknowns(np.broadcast_to(ridge, self.architecture.shape))
        return BandFactor(self, banded_cholesky(matrix))

    def dense(self, band: Array) -> Array:
        """Return the lower triangle that is in band storage as a square matrix."""
        return _unpacked(band)[:, : len(band)].T

    def unknowns(self, z: Array) -> Array:
        """Return the pixels of z that are read, as a vector in this order."""
        return z.ravel()[self.order]

    def signal(self, unknowns: Array) -> Array:
        """Undo `unknowns`, with zeros at the other pixels."""
        z = np.zeros(self.architecture.shape)
        z.ravel()[self.order] = unknowns
        return z


def _unpacked(band: Array) -> Array:
    """Return rows in band storage as rows of a matrix, where row j starts at column j."""
    rows, width = band.shape
    matrix = np.zeros((rows, rows + width))
    as_strided(matrix, band.shape, (matrix.strides[0] + matrix.itemsize, matrix.itemsize))[:] = band
    return matrix


class BandFactor:
    """The banded L with L L^T = S + ridge."""

    def __init__(self, band: Band, root: Array) -> None:
        self.band, self.root = band, root

    def solve(self, w: Array) -> Array:
        """Return (S + ridge)^-1 w, for w of shape (R, *spatial)."""
        return self.band.signal(self.backward(self.forward(self.band.unknowns(w))))

    def forward(self, vector: Array) -> Array:
        """Return L^-1 vector."""
        return np.asarray(blas.dtbsv(len(self.root) - 1, self.root, vector, lower=1))

    def backward(self, vector: Array) -> Array:
        """Return L^-T vector."""
        return np.asarray(blas.dtbsv(len(self.root) - 1, self.root, vector, lower=1, trans=1))

    def forward_all(self, columns: Array) -> None:
        """Replace the columns of a matrix by L^-1 times them. LAPACK would take them one at a time."""
        width, size = self.root.shape
        step = max(_BLOCK, width // 4)
        for start in range(0, size, step):
            count = min(step, size - start)
            panel = _unpacked(self.root.T[start : start + count])
            here, rest = columns[start : start + count], columns[start + count : start + count + width]
            here[:] = blas.dtrsm(1.0, panel[:, :count], here.T, side=1).T
            rest -= panel[:, count : count + len(rest)].T @ here
