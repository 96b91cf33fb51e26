"""The patch operator of an architecture, in float64: the one convolution that networks and solvers share.

B(z) is the (R K) x M matrix whose column m holds the pixels of z that the taps read at position m, over sqrt(D). With
the kernels as the rows of U and the linear layer as those of V, a network's output is <U B(x), V>. So its predictor is
B*(U^T V), and for every architecture

    norm(w) = 2 min { nuclear norm of X : B*(X) = w },      dual norm(z) = |B(z)|_2 / 2.

That output is linear in each of x, U and V, and `hidden`, `pull` and `predictor` are its three derivatives.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import fft, sparse
from scipy.linalg import lapack

from numerics.arrays import Array, ComplexArray, Shape
from numerics.errors import NotRealizable
from numerics.solver import lanczos
from numerics.solver.cones import eigenvalues
from theory.architecture import Architecture, Indices
from theory.errors import InvalidInput

_MAX_POSITIONS, _MAX_GROWTH = 2**22, 64  # past both, as a number and times the pixels, nearly all read only zeros

_BLOCK_ENTRIES = 2**21  # channels and positions are worked through in blocks of this size, to bound the memory
_TABLE_ENTRIES = 2**24  # a larger B is not formed if transforms can stand in for it
_SHORT_KERNEL = 48  # taps on an axis
_FFT_COST = 6.0  # the time of one entry of one transform, in copies of one entry of a patch
_COPY_WORK = 30  # operations of a matrix product that take as long as one such copy
_PRODUCT_COST = 0.05  # the same for one multiplication inside a matrix product
_FFT_OVERHEAD = 20_000  # the same for calling three transforms at all
_DENSE_EIGENVALUE = 2048  # up to this side LAPACK finds the eigenvalues in a second or so
_DENSE_FACTOR = 12_288  # and up to this one a Cholesky factor, of 1 GiB, confirms Lanczos' estimate
_MARGINS = (1e-11, 1e-8, 1e-6)  # by which that estimate is raised, in turn, until the factor exists


class Grid:
    """A periodic grid on which an architecture is a circular convolution, with its taps and positions spread out.

    The `from_` methods give half spectra (..., *half) and the `to_` methods undo them, cutting out what belongs to the
    architecture. With x, u and v the spectra of an input, the kernels and the linear layer,

        hidden = to_linear(sum_r x_r conj(u_cr))   pull = to_conv(x_r conj(v_c))   predictor = to_input(sum_c u_cr v_c)

    The input's two transforms carry the 1/sqrt(D).
    """

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = a = architecture
        zeros = [(0, 0)] * len(a.spatial) if a.padding == "circular" else a.padding
        lengths = []
        for d, (before, _), k, m, stride, step in zip(
            a.spatial, zeros, a.kernel_size, a.positions, a.stride, a.dilation, strict=True
        ):
            taps, positions = (k - 1) * step + 1, (m - 1) * stride + 1
            unaliased = max(d + before, taps + positions - 1 - before, taps, positions)
            lengths.append(d if a.padding == "circular" else fft.next_fast_len(unaliased, real=True))
        self.shape: Shape = tuple(lengths)
        self.size = math.prod(lengths)
        self.axes = tuple(range(-len(lengths), 0))
        self.taps = [np.arange(k) * step % n for k, step, n in zip(a.kernel_size, a.dilation, lengths, strict=True)]
        self.positions = [
            (np.arange(m) * stride - before) % n
            for m, stride, (before, _), n in zip(a.positions, a.stride, zeros, lengths, strict=True)
        ]
        self._gain = 1 / math.sqrt(a.pixels)

    def from_input(self, x: Array) -> ComplexArray:
        """Transform (..., *spatial)."""
        return self.transform(x * self._gain, None)

    def from_conv(self, conv: Array) -> ComplexArray:
        """Transform (..., *kernel)."""
        if self._waves is None:
            return self.transform(conv, self.taps)
        *others, last = self._waves
        spectrum = (conv.reshape(-1, conv.shape[-1]) @ last.view(np.float64)).view(np.complex128)
        return _along_others([waves.T for waves in others], spectrum.reshape(*conv.shape[:-1], -1))

    def from_linear(self, linear: Array) -> ComplexArray:
        """Transform (..., *positions)."""
        return self.transform(linear, self.positions)

    def to_input(self, spectrum: ComplexArray) -> Array:
        """Return (..., *spatial)."""
        return self._backward(spectrum, [np.arange(d) for d in self.architecture.spatial]) * self._gain

    def to_conv(self, spectrum: ComplexArray) -> Array:
        """Return (..., *kernel)."""
        if self._inverse_waves is None:
            return self._backward(spectrum, self.taps)
        *others, last = self._inverse_waves
        parts = np.ascontiguousarray(_along_others(others, spectrum)).view(np.float64)
        return (parts.reshape(-1, parts.shape[-1]) @ last.view(np.float64).T).reshape(*parts.shape[:-1], -1)

    def to_linear(self, spectrum: ComplexArray) -> Array:
        """Return (..., *positions)."""
        return self._backward(spectrum, self.positions)

    @cached_property
    def _waves(self) -> list[ComplexArray] | None:
        """The DFT of each tap on each axis, for kernels so short that a product with it beats the FFT."""
        if any(
            len(taps) > _SHORT_KERNEL or len(taps) * n > _BLOCK_ENTRIES
            for taps, n in zip(self.taps, self.shape, strict=True)
        ):
            return None
        counts = (*self.shape[:-1], self.shape[-1] // 2 + 1)
        axes = zip(self.taps, counts, self.shape, strict=True)
        return [np.exp(-2j * np.pi * (np.outer(taps, np.arange(count)) % n / n)) for taps, count, n in axes]

    @cached_property
    def _inverse_waves(self) -> list[ComplexArray] | None:
        if self._waves is None:
            return None
        *others, last = self._waves
        paired = 2 * np.arange(last.shape[1]) % self.shape[-1] != 0
        return [*(waves.conj() for waves in others), last * ((1 + paired) / self.size)]

    def transform(self, array: Array, places: list[Indices] | None) -> ComplexArray:
        """Transform an array that lies at `places` on each axis: one axis at a time, which skips rows of zeros."""
        result: Any = array
        for axis in reversed(self.axes):
            if places is not None and not _is_prefix(places[axis]):
                moved = np.moveaxis(result, axis, 0)
                spread = np.zeros((self.shape[axis], *moved.shape[1:]), dtype=result.dtype)
                if len(np.unique(places[axis])) == len(moved):
                    spread[places[axis]] = moved
                else:  # dilated taps that wrap onto one pixel
                    np.add.at(spread, places[axis], moved)
                result = np.moveaxis(spread, 0, axis)
            result = (fft.rfft if axis == -1 else fft.fft)(result, self.shape[axis], axis)
        spectrum: ComplexArray = result
        return spectrum

    def _backward(self, spectrum: ComplexArray, places: list[Indices]) -> Array:
        result: Any = spectrum
        for axis in self.axes:
            result = (fft.irfft if axis == -1 else fft.ifft)(result, self.shape[axis], axis)
            kept = slice(len(places[axis])) if _is_prefix(places[axis]) else places[axis]
            result = result[(..., kept, *[slice(None)] * (-1 - axis))]
        return np.ascontiguousarray(result)


def _along_others(matrices: list[ComplexArray], array: ComplexArray) -> ComplexArray:
    """Apply one matrix to each of the axes before the last."""
    for axis, matrix in enumerate(matrices, array.ndim - len(matrices) - 1):
        product = matrix @ array.reshape(*array.shape[: axis + 1], -1)
        array = product.reshape(*product.shape[:-1], *array.shape[axis + 1 :])
    return array


def _is_prefix(places: Indices) -> bool:
    return bool(places[0] == 0 and places[-1] == len(places) - 1 and (np.diff(places) == 1).all())


class Patches:
    """B, its adjoint, and their products with a few kernels, each by the table of patches or by FFT as is quicker.

    Inputs are (R, *spatial), kernels (C, R, *kernel) and linear layers (C, *positions).

    >>> Patches(Architecture.of((1, 4), 2, padding="valid")).matrix(np.array([[2.0, 4, 6, 8]]))
    array([[1., 2., 3.],
           [2., 3., 4.]])
    """

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.side, self.positions = architecture.side, math.prod(architecture.positions)
        if self.positions > (limit := max(_MAX_POSITIONS, _MAX_GROWTH * architecture.pixels)):
            raise InvalidInput(
                f"padding={architecture.padding} gives {architecture.positions} positions, past the limit of "
                f"{limit:,} for this input"
            )
        self._root = math.sqrt(architecture.pixels)

    @cached_property
    def grid(self) -> Grid:
        """The transforms, for a solver that reuses a spectrum in many products."""
        return Grid(self.architecture)

    @cached_property
    def table(self) -> Indices:
        """The flat place in an input that each entry of B reads, (R K, M). R D stands for a zero of padding."""
        a, pixels = self.architecture, self.architecture.patches()
        places = np.add.outer(np.arange(a.inputs) * a.pixels, pixels)
        places[:, pixels < 0] = a.inputs * a.pixels
        return places.reshape(self.side, self.positions)

    def matrix(self, z: Array) -> Array:
        """Return B(z), of shape (..., R K, M), for z of shape (..., R, *spatial)."""
        batch = z.shape[: -len(self.architecture.shape)]
        padded = np.zeros((*batch, math.prod(self.architecture.shape) + 1))
        np.divide(z.reshape(*batch, -1), self._root, out=padded[..., :-1])
        return padded.take(self.table, axis=-1)

    def adjoint(self, matrix: Array) -> Array:
        """Return B*(X), of shape (R, *spatial), for X of shape (R K, M)."""
        shape = self.architecture.shape
        sums = np.bincount(self.table.ravel(), matrix.ravel(), math.prod(shape) + 1)
        return np.asarray(sums[:-1].reshape(shape) / self._root)

    @cached_property
    def operator(self) -> sparse.csr_array:
        """B* as a sparse matrix, from X flattened by rows to a flat predictor."""
        rows, size = self.table.ravel(), math.prod(self.architecture.shape)
        read = np.flatnonzero(rows < size)
        return sparse.csr_array((np.full(len(read), 1 / self._root), (rows[read], read)), shape=(size, len(rows)))

    def spread(self, w: Array) -> Array:
        """Return the X of least Frobenius norm with B*(X) = w, which shares each pixel out among its entries."""
        return self.architecture.pixels * self.matrix(w / np.maximum(self.architecture.coverage(), 1))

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

    def pull(self, z: Array, linear: Array) -> Array:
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
        return True if self.architecture.is_circulant else self.architecture.coverage() > 0

    def require_read(self, w: Array) -> None:
        """Raise NotRealizable if w has weight on a pixel that no tap reads."""
        if self.read is not True and (unread := w.any(axis=0) & ~self.read).any():
            a = self.architecture
            raise NotRealizable(
                f"w has weight on {int(unread.sum())} pixel(s) that no tap reads, first at "
                f"{np.argwhere(unread)[0].tolist()}, "
                f"so no network with kernel_size={a.kernel_size}, padding={a.padding!r}, stride={a.stride} and "
                f"dilation={a.dilation} realises it. Pad the input, shorten the stride, or set those pixels to zero"
            )

    def gram(self, z: Array) -> Array:
        """Return T(z) = B(z) B(z)^T, of side R K."""
        a = self.architecture
        if a.padding == "circular" and set(a.stride) == {1} and self.side * self.positions > _FFT_OVERHEAD:
            grid, spectrum = self.grid, self.grid.from_input(z)
            lags = fft.irfftn(spectrum[:, None] * spectrum.conj(), grid.shape, grid.axes)
            for axis, taps in enumerate(grid.taps):
                lags = lags.take(np.subtract.outer(taps, taps), 2 + 2 * axis, mode="wrap")
            return lags.transpose(*range(0, lags.ndim, 2), *range(1, lags.ndim, 2)).reshape(self.side, self.side)
        if self.side * self.positions <= _TABLE_ENTRIES:
            patches = self.matrix(z)
            return patches @ patches.T
        units = np.eye(self.side).reshape(self.side, a.inputs, *a.kernel_size)
        rows = [self.pull(z, self.hidden(units[block], z)) for block in self._blocks(self.side)]
        return np.concatenate(rows).reshape(self.side, self.side)

    def spectral_norm(self, z: Array) -> float:
        """Return |B(z)|_2, which is twice the dual norm, for z of moderate size."""
        a = self.architecture
        if a.is_circulant and a.kernel_size == a.spatial:  # Theorem 12: T(z) splits into a block for each frequency
            return float(np.linalg.norm(self.grid.from_input(z), axis=0).max())
        if min(self.side, self.positions) > _DENSE_EIGENVALUE:
            return math.sqrt(lanczos.largest_eigenvalue(self._gram_product(z), self.side))
        return math.sqrt(max(float(eigenvalues(self._smaller_gram(z))[-1]), 0.0))

    def spectral_bound(self, z: Array) -> float:
        """Return |B(z)|_2 or a little more, since Lanczos' method may stop short of a cluster of eigenvalues."""
        if (side := min(self.side, self.positions)) <= _DENSE_EIGENVALUE:
            return self.spectral_norm(z)
        estimate = lanczos.largest_eigenvalue(self._gram_product(z), self.side, early=side <= _DENSE_FACTOR)
        for margin in _MARGINS if side <= _DENSE_FACTOR else ():
            slack = self._smaller_gram(z)
            slack *= -1
            slack.flat[:: side + 1] += estimate * (1 + margin)
            if not lapack.dpotrf(slack.T, lower=1, overwrite_a=1, clean=0)[1]:
                return math.sqrt(estimate * (1 + margin))
        return math.sqrt(estimate / (1 - lanczos.shortfall(self.side)))

    def _smaller_gram(self, z: Array) -> Array:
        if self.positions < self.side:
            patches = self.matrix(z)
            return patches.T @ patches
        return self.gram(z)

    def _gram_product(self, z: Array) -> Callable[[Array], Array]:
        a = self.architecture
        return lambda u: self.pull(z, self.hidden(u.reshape(1, a.inputs, *a.kernel_size), z)).ravel()

    def prefers_fft(self, channels: int) -> bool:
        """Say whether a product with this many channels is quicker through `grid` than through `table`."""
        if self.side * self.positions * (1 + _PRODUCT_COST * channels) < _FFT_OVERHEAD:
            return False
        by_table, by_fft = self._costs(channels)
        return by_fft < by_table or self.side * self.positions > max(_TABLE_ENTRIES, by_fft / _FFT_COST)

    def work(self, channels: int) -> float:
        """Return the time of one product, in operations of a matrix product."""
        return _COPY_WORK * (_FFT_OVERHEAD + self._costs(channels)[self.prefers_fft(channels)])

    def _costs(self, channels: int) -> tuple[float, float]:
        transforms = (channels + 1) * (self.architecture.inputs + 1)
        by_table = self.side * self.positions * (1 + _PRODUCT_COST * channels)
        return by_table, _FFT_OVERHEAD + _FFT_COST * transforms * self.grid.size

    def _blocks(self, channels: int) -> list[slice]:
        step = max(1, _BLOCK_ENTRIES // (self.architecture.inputs * self.grid.size))
        return [slice(start, start + step) for start in range(0, channels, step)]
