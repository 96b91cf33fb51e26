"""The patch operator of an architecture, in float64: the one convolution that networks and solvers share.

An input z has R channels of D pixels, and a kernel has K taps for each. B(z) has R K rows and a column for each
position of the kernel, which holds the pixels that the taps read there, over sqrt(D). B* is its adjoint.

With the kernels as the rows of U and the linear layer as those of V, a network's output is <U B(x), V>. So its
predictor is B*(U^T V), and for every architecture

    norm(w) = 2 min { nuclear norm of X : B*(X) = w },      dual norm(z) = |B(z)|_2 / 2.

That output is linear in each of x, U and V, and `hidden`, `conv_gradient` and `predictor` are its three derivatives.

An average pool P is part of B: its columns are then the windows. Several outputs are left to `Architecture.stacked`.
"""

import math
import reprlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import fft, sparse

from numerics import pairwise
from numerics.arrays import Array, binary_scale
from numerics.errors import NotRealizable
from numerics.grid import Grid
from numerics.machine import (
    BLOCK_ENTRIES,
    FLOPS_PER_FFT_CALLS,
    FLOPS_PER_FFT_ENTRY,
    FLOPS_PER_GATHER,
    FLOPS_PER_MULTIPLY_ADD,
)
from numerics.mixtures import RANK_TOLERANCE, row_lengths
from numerics.pooling import Pooling
from numerics.realisable import Realisable
from numerics.solver import lanczos
from numerics.solver.cholesky import is_positive_definite
from numerics.solver.cones import eigenvalues
from theory.architecture import Architecture, Indices
from theory.errors import InvalidInput

# Padding is refused if it gives more positions than the first of these, and more than the second for each pixel.
# Nearly all of them would read only zeros.
_MAX_POSITIONS, _MAX_GROWTH = 2**22, 64

_OFF_RANGE = 1e-9  # of its length: a predictor this near to those that a pool allows is taken for one, rounded

_TABLE_ENTRIES = 2**24  # a larger B is not formed if transforms can stand in for it
_DENSE_EIGENVALUE = 2048  # up to this side of T, LAPACK finds its eigenvalues in a second or so
_DENSE_FACTOR = 12_288  # up to this side of T, a Cholesky factor of at most 1 GiB confirms Lanczos' estimate
_MARGINS = (1e-11, 1e-8, 1e-6)  # Lanczos' estimate is raised by each in turn, until that factor exists


class Patches:
    """B, its adjoint, and their products with a few kernels, each by the table of patches or by FFT as is quicker.

    Inputs are (R, *spatial), kernels (C, R, *kernel) and linear layers (C, *positions).

    >>> Patches(Architecture.of((1, 4), 2, padding="valid")).matrix(np.array([[2.0, 4, 6, 8]]))
    array([[1., 2., 3.],
           [2., 3., 4.]])
    """

    def __init__(self, architecture: Architecture) -> None:
        assert architecture.outputs is None, "take `one_output` or `stacked` first"
        self.architecture, self.pooling = architecture, Pooling(architecture)
        self.side, self.positions = architecture.side, math.prod(architecture.positions)
        self.conv_positions = math.prod(architecture.conv_positions)
        # Where every pixel of a circle is a position, shifting z only permutes B's columns.
        every_pixel = max(architecture.stride) == 1 and architecture.pool is None
        self.shift_invariant = architecture.padding == "circular" and every_pixel
        limit = max(_MAX_POSITIONS, _MAX_GROWTH * architecture.pixels)
        if self.conv_positions > limit:
            raise InvalidInput(
                f"padding={architecture.padding} gives {architecture.conv_positions} positions, past the limit of "
                f"{limit:,} for this input"
            )
        self._root = math.sqrt(architecture.pixels)

    @cached_property
    def grid(self) -> Grid:
        """The transforms, for a solver that reuses a spectrum in many products."""
        return Grid(self.architecture)

    @cached_property
    def table(self) -> Indices:
        """The flat place in an input that each entry of B reads before any pool. R D stands for a zero of padding."""
        a, pixels = self.architecture, self.architecture.patches()
        places = np.add.outer(np.arange(a.inputs) * a.pixels, pixels)
        places[:, pixels < 0] = a.inputs * a.pixels
        return places.reshape(self.side, self.conv_positions)

    def matrix(self, z: Array) -> Array:
        """Return B(z), of shape (..., R K, positions), for z of shape (..., R, *spatial)."""
        batch = z.shape[: -len(self.architecture.shape)]
        padded = np.zeros((*batch, math.prod(self.architecture.shape) + 1))
        np.divide(z.reshape(*batch, -1), self._root, out=padded[..., :-1])
        patches = padded.take(self.table, axis=-1)
        if self.architecture.pool is None:
            return patches
        pooled = self.pooling.forward(patches.reshape(*batch, self.side, *self.architecture.conv_positions))
        return pooled.reshape(*batch, self.side, self.positions)

    def adjoint(self, matrix: Array) -> Array:
        """Return B*(X), of shape (R, *spatial), for X of shape (R K, positions)."""
        shape = self.architecture.shape
        sums = np.bincount(self.table.ravel(), self.unpooled(matrix).ravel(), math.prod(shape) + 1)
        return np.asarray(sums[:-1].reshape(shape) / self._root)

    def unpooled(self, matrix: Array) -> Array:
        """Return X P^T, which has a column for each position of the convolution, for X with one for each window."""
        if self.architecture.pool is None:
            return matrix
        return self.pooling.adjoint(matrix.reshape(-1, *self.architecture.positions)).reshape(-1, self.conv_positions)

    @cached_property
    def constant_row(self) -> Array:
        """The row that a bias in the convolution adds to B, in the shape of `positions`: pooled ones over sqrt(D)."""
        return self.pooling.forward(np.full(self.architecture.conv_positions, 1 / self._root))

    @cached_property
    def operator(self) -> sparse.csr_array:
        """B* as a sparse matrix, from X flattened by rows to a flat predictor."""
        rows, size = self.table.ravel(), math.prod(self.architecture.shape)
        read = np.flatnonzero(rows < size)
        sums = sparse.csr_array((np.full(len(read), 1 / self._root), (rows[read], read)), shape=(size, len(rows)))
        if self.architecture.pool is None:
            return sums
        return sparse.csr_array(sums @ sparse.kron(sparse.eye_array(self.side), self.pooling.matrix, "csr"))

    def spread(self, w: Array) -> Array:
        """Return the X of least Frobenius norm with B*(X) = w, which shares each pixel out among its entries."""
        matrix = self.architecture.pixels * self.matrix(self.shared(w))
        if self.architecture.pool is not None:  # B* B is then ill-conditioned, and a second pass takes out its rounding
            matrix += self.architecture.pixels * self.matrix(self.shared(w - self.adjoint(matrix)))
        return matrix

    def shared(self, w: Array) -> Array:
        """Return the pseudo-inverse of D B* B at w. Without a pool, that divides each pixel by its `reads`."""
        if self.architecture.pool is None:
            return w / self.reads
        return self.realisable.filtered(w, 1 / self.realisable.eigenvalues)

    def hidden(self, conv: Array, x: Array) -> Array:
        """Return U B(x), the first layer's output (..., C, *positions), for x of shape (..., R, *spatial)."""
        a = self.architecture
        batch = x.shape[: -len(a.shape)]
        if not self.prefers_fft(len(conv)):
            return (conv.reshape(len(conv), -1) @ self.matrix(x)).reshape(*batch, len(conv), *a.positions)
        spectra = self.grid.from_input(x.reshape(-1, *a.shape))
        parts = [
            self.grid.to_linear(np.einsum("nr...,cr...->nc...", spectra, self.grid.from_conv(conv[block]).conj()))
            for block in self._blocks(len(conv))
        ]
        return np.concatenate(parts, axis=1).reshape(*batch, len(conv), *a.positions)

    def conv_gradient(self, z: Array, linear: Array) -> Array:
        """Return V B(z)^T, the output's gradient in the kernels, of shape (C, R, *kernel)."""
        a = self.architecture
        if not self.prefers_fft(len(linear)):
            return (linear.reshape(len(linear), -1) @ self.matrix(z).T).reshape(-1, a.inputs, *a.kernel_size)
        grid, spectrum = self.grid, self.grid.from_input(z)
        blocks = self._blocks(len(linear))
        return np.concatenate([grid.to_conv(grid.from_linear(linear[c]).conj()[:, None] * spectrum) for c in blocks])

    def predictor(self, conv: Array, linear: Array) -> Array:
        """Return B*(U^T V), the network's predictor, of shape (R, *spatial) (eq. 11)."""
        if not self.prefers_fft(len(conv)):
            return self.adjoint(conv.reshape(len(conv), -1).T @ linear.reshape(len(conv), -1))
        grid = self.grid
        parts = (
            np.einsum("cr...,c...->r...", grid.from_conv(conv[block]), grid.from_linear(linear[block]))
            for block in self._blocks(len(conv))
        )
        return np.where(self.read, grid.to_input(sum(parts, next(parts))), 0.0)

    @cached_property
    def read(self) -> Any:
        """Whether any tap reads each pixel: a mask of the spatial shape, or True for all."""
        return True if self.shift_invariant else self.architecture.coverage() > 0

    @cached_property
    def reads(self) -> Array | float:
        """How many entries of B read each pixel, or 1 where none does. It is one number if all pixels are alike.

        Under a pool, an entry counts with the square of its weight. So this is always the diagonal of D B* B.
        """
        a = self.architecture
        if a.pool is not None:
            return np.where(self.read, self.realisable.diagonal, 1.0)
        return float(math.prod(a.kernel_size)) if self.shift_invariant else np.maximum(a.coverage(), 1.0)

    @cached_property
    def realisable(self) -> Realisable:
        """The range of B* under a pool."""
        return Realisable(self.architecture)

    def nearest_realisable(self, w: Array) -> Array:
        """Project signals (..., *spatial) onto the range of B*. B sees only this part of a sample or a dual point."""
        return np.where(self.read, w, 0.0) if self.architecture.pool is None else self.realisable.project(w)

    def require_realisable(self, w: Array) -> Array:
        """Return w, (R, *spatial), without any rounding that took it off the range of B*, or raise NotRealizable."""
        if self.shift_invariant:
            return w
        unread = w.any(axis=0) & ~self.read
        if unread.any():
            step = "stride" if self.architecture.pool is None else "stride or the pool"
            raise NotRealizable(
                f"w has weight on {int(unread.sum())} pixel(s) that no tap reads, first at "
                f"{np.argwhere(unread)[0].tolist()}, so no network with {self._described()} realises it. "
                f"Pad the input, shorten the {step}, or set those pixels to zero"
            )
        if self.architecture.pool is None or not w.any():
            return w
        scale = binary_scale(w)
        unit = w / scale
        nearest = self.nearest_realisable(unit)
        distance = float(np.linalg.norm(unit - nearest) / np.linalg.norm(unit))
        if distance > _OFF_RANGE:
            raise NotRealizable(
                f"no network with {self._described()} realises w. The positions in a window share their weight, which "
                f"allows only a subspace of predictors, and w is {distance:.1e} of its length away from it. "
                "prox with step=0 and the same keywords gives the nearest one"
            )
        is_inside = (row_lengths(unit - nearest) <= RANK_TOLERANCE * row_lengths(unit)).all()
        return w if is_inside else nearest * scale

    def _described(self) -> str:
        keywords = {"kernel_size": self.architecture.kernel_size, **self.architecture.keywords}
        *others, last = (f"{name}={reprlib.repr(value)}" for name, value in keywords.items())
        return f"{', '.join(others)} and {last}"

    def gram(self, z: Array) -> Array:
        """Return T(z) = B(z) B(z)^T, of side R K."""
        a = self.architecture
        if self.shift_invariant and FLOPS_PER_GATHER * self.side * self.positions > FLOPS_PER_FFT_CALLS:
            # T is block Toeplitz: the entry for taps k and j is the correlation of two inputs at the lag k - j.
            grid, spectrum = self.grid, self.grid.from_input(z)
            lags = fft.irfftn(spectrum[:, None] * spectrum.conj(), grid.shape, grid.axes)
            for axis, taps in enumerate(grid.taps):
                lags = lags.take(np.subtract.outer(taps, taps), 2 + 2 * axis, mode="wrap")
            return lags.transpose(*range(0, lags.ndim, 2), *range(1, lags.ndim, 2)).reshape(self.side, self.side)
        if self.side * self.conv_positions <= _TABLE_ENTRIES:
            return pairwise.gram(self.matrix(z))
        units = np.eye(self.side).reshape(self.side, a.inputs, *a.kernel_size)
        rows = [self.conv_gradient(z, self.hidden(units[block], z)) for block in self._blocks(self.side)]
        return np.concatenate(rows).reshape(self.side, self.side)

    def spectral_norm(self, z: Array) -> float:
        """Return |B(z)|_2, which is twice the dual norm, for z of moderate size."""
        if min(self.side, self.positions) > _DENSE_EIGENVALUE:
            return math.sqrt(lanczos.largest_eigenvalue(self._gram_product(z), self.side))
        return math.sqrt(max(float(eigenvalues(self._smaller_gram(z))[-1]), 0.0))

    def spectral_bound(self, z: Array) -> float:
        """Return |B(z)|_2 or a little more, since Lanczos' method may stop short of a cluster of eigenvalues."""
        side = min(self.side, self.positions)
        if side <= _DENSE_EIGENVALUE:
            return self.spectral_norm(z)
        can_confirm = side <= _DENSE_FACTOR
        estimate = lanczos.largest_eigenvalue(self._gram_product(z), self.side, early=can_confirm)
        if can_confirm:
            for margin in _MARGINS:
                slack = self._smaller_gram(z)
                slack *= -1
                slack.flat[:: side + 1] += estimate * (1 + margin)
                if is_positive_definite(slack):
                    return math.sqrt(estimate * (1 + margin))
            estimate = lanczos.largest_eigenvalue(self._gram_product(z), self.side, early=False)
        return math.sqrt(estimate / (1 - lanczos.shortfall(self.side)))

    def _smaller_gram(self, z: Array) -> Array:
        """Return B B^T or B^T B, whichever is smaller. They have the same largest eigenvalue."""
        if self.positions < self.side:
            return pairwise.gram(self.matrix(z).T)
        return self.gram(z)

    def _gram_product(self, z: Array) -> Callable[[Array], Array]:
        """Return u -> T(z) u, which never forms T."""
        a = self.architecture
        return lambda u: self.conv_gradient(z, self.hidden(u.reshape(1, a.inputs, *a.kernel_size), z)).ravel()

    def prefers_fft(self, channels: int) -> bool:
        """Say whether a product with this many channels is quicker through `grid` than through `table`."""
        by_table = self._table_work(channels)
        if by_table < FLOPS_PER_FFT_CALLS:
            return False
        by_fft = self._fft_work(channels)
        fft_entries = by_fft / FLOPS_PER_FFT_ENTRY
        table_is_too_large = self.side * self.conv_positions > max(_TABLE_ENTRIES, fft_entries)
        return by_fft < by_table or table_is_too_large

    def work(self, channels: int) -> float:
        """Return the flops of one product with this many channels, the overhead of its calls included."""
        product = self._fft_work(channels) if self.prefers_fft(channels) else self._table_work(channels)
        return FLOPS_PER_FFT_CALLS + product

    def _table_work(self, channels: int) -> float:
        return self.side * self.conv_positions * (FLOPS_PER_GATHER + FLOPS_PER_MULTIPLY_ADD * channels)

    def _fft_work(self, channels: int) -> float:
        transforms = (channels + 1) * (self.architecture.inputs + 1)
        return FLOPS_PER_FFT_CALLS + FLOPS_PER_FFT_ENTRY * transforms * self.grid.size

    def _blocks(self, channels: int) -> list[slice]:
        """Split the channels into blocks whose spectra fit in a bounded memory."""
        step = max(1, BLOCK_ENTRIES // (self.architecture.inputs * self.grid.size))
        return [slice(start, start + step) for start in range(0, channels, step)]
