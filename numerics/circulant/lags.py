"""The block Toeplitz structure that links kernels to frequencies.

Kernels U of shape (C, R, *kernel) enter the problem only through G = U^T U, of side n = R K, and G only through its
lags g[r, s, l] = sum_{j-k=l} G[(r,j), (s,k)]. Their transform is the R x R spectrum S_d = sum_c U^_{c,d} U^_{c,d}^*.
The adjoint map sends a dual point z to the Gram matrix T(z) of its patches, so <G, T(z)> = sum_d z^_d^* S_d z^_d.
"""

import math
from functools import cached_property

import numpy as np
from scipy import fft

from numerics.arrays import Array, ComplexArray
from numerics.fourier import Frequencies
from numerics.machine import SMALL_CACHE_ENTRIES
from theory.architecture import Indices, Shape


def lag_shape(kernel: Shape, spatial: Shape) -> Shape:
    """Return the number of distinct lags on each axis; they wrap around when D < 2K - 1."""
    return tuple(min(2 * k - 1, d) for k, d in zip(kernel, spatial, strict=True))


def _differences(positions: Indices, period: Shape) -> Indices:
    """Return the flat place, modulo `period`, of the difference of each pair of positions, given as (axes, P)."""
    return np.asarray(np.ravel_multi_index(tuple(positions[:, :, None] - positions[:, None, :]), period, mode="wrap"))


class Lags:
    """Maps between n x n matrices, their L lags for each pair of inputs, and spectra (R, R, F).

    Lags are flat, with length R R L. Those of a symmetric matrix are determined by m orthonormal coordinates.
    """

    def __init__(self, frequencies: Frequencies, kernel: Shape, inputs: int) -> None:
        self.frequencies, self.kernel, self.inputs = frequencies, kernel, inputs
        self.side = inputs * math.prod(kernel)
        self.taps = np.indices(kernel).reshape(len(kernel), -1)
        self._shape = lag_shape(kernel, frequencies.spatial)
        grid = np.indices(self._shape).reshape(len(kernel), -1)
        self._count = grid.shape[1]
        # On each axis, the places from K on stand for the negative lags.
        self._signed = np.where(grid < np.array(kernel)[:, None], grid, grid - np.array(self._shape)[:, None])
        self._pixels = np.ravel_multi_index(tuple(self._signed), frequencies.spatial, mode="wrap")

        # This table gives the flat lag to which each entry of an n x n matrix belongs.
        blocks = np.arange(inputs * inputs).reshape(inputs, inputs) * self._count
        entries = blocks[:, None, :, None] + _differences(self.taps, self._shape)[:, None]
        self._entries = entries.reshape(self.side, self.side)

        # A symmetric matrix has g[r, s, l] = g[s, r, -l]. Of each such pair, one is a coordinate and one its mate.
        opposite = np.ravel_multi_index(tuple(-grid), self._shape, mode="wrap")
        mates = (blocks.T[:, :, None] + opposite).ravel()
        self._own = np.flatnonzero(np.arange(len(mates)) <= mates)
        self._mate = mates[self._own]
        self._weight = np.where(self._own == self._mate, 0.5, math.sqrt(0.5))

        # A small matrix of phases beats the overhead of an FFT call.
        self._phases = None
        if frequencies.count * self._count <= SMALL_CACHE_ENTRIES:
            self._phases = frequencies.phases(self._signed).T.copy().view(np.float64) / frequencies.pixels

    def moments(self, values: ComplexArray) -> Array:
        """Map (..., F) to Re sum_d values[d] exp(i theta_d l) / D, of shape (..., L)."""
        if self._phases is not None:
            return np.ascontiguousarray(values, dtype=np.complex128).view(np.float64) @ self._phases.T
        return self.frequencies.moments(values).reshape(*values.shape[:-1], -1)[..., self._pixels]

    def transform(self, lags: Array) -> ComplexArray:
        """Map flat lags to the spectrum sum_l lags[r, s, l] exp(-i theta_d l) / D."""
        lags = lags.reshape(self.inputs, self.inputs, -1)
        if self._phases is not None:
            return (lags @ self._phases).view(np.complex128)
        signal = np.zeros((self.inputs, self.inputs, self.frequencies.pixels))
        signal[..., self._pixels] = lags / self.frequencies.pixels
        return self.frequencies.sums(signal.reshape(self.inputs, self.inputs, *self.frequencies.spatial))

    def spectrum(self, matrix: Array) -> ComplexArray:
        """Return S_d(G) for an n x n matrix G."""
        return self.transform(np.bincount(self._entries.ravel(), matrix.ravel()).astype(np.float64, copy=False))

    def cross(self, a: ComplexArray, b: ComplexArray) -> Array:
        """Return the flat lags of the cross-correlation of coordinates a (..., R, F) and b (R, F)."""
        return self.moments(a[..., :, None, :] * b.conj()).reshape(*a.shape[:-2], -1)

    def toeplitz(self, lags: Array) -> Array:
        """Map flat lags (..., R R L) to the n x n matrices with entries lags[r, s, j - k]."""
        return lags.take(self._entries, axis=-1)

    def fold(self, lags: Array) -> Array:
        """Return the orthonormal coordinates, (..., m), of the symmetric part of flat lags."""
        folded: Array = (lags.take(self._own, axis=-1) + lags.take(self._mate, axis=-1)) * self._weight
        return folded

    def unfold(self, coordinates: Array) -> Array:
        """Return the flat lags with these coordinates."""
        lags = np.zeros(self.inputs**2 * self._count)
        lags[self._own] = coordinates * self._weight
        lags[self._mate] += coordinates * self._weight
        return lags

    def congruence(self, scaling: Array) -> Array:
        """Return the m x m matrix of lags -> lags of (W toeplitz(lags) W), from the correlations of W's blocks."""
        inputs, count = self.inputs, self._count
        period = tuple(
            min(fft.next_fast_len(2 * k - 1, real=True), d)
            for k, d in zip(self.kernel, self.frequencies.spatial, strict=True)
        )
        places = np.ravel_multi_index(tuple(self._signed), period, mode="wrap")
        places = np.add.outer(places * math.prod(period), places)
        axes = tuple(range(-2 * len(period), 0))
        blocks = scaling.reshape(inputs, -1, inputs, self.side // inputs).swapaxes(1, 2)
        spectra = fft.rfftn(blocks.reshape(inputs, inputs, *self.kernel * 2), period * 2, axes=axes)
        full = np.empty((inputs, inputs, count, inputs, inputs, count))
        for r, s in zip(*np.triu_indices(inputs), strict=True):
            products = spectra[r][:, None] * spectra[s].conj()
            correlation = fft.irfftn(products, period * 2, axes=axes, overwrite_x=True).reshape(inputs, inputs, -1)
            full[r, s] = correlation.take(places, axis=-1).transpose(2, 0, 1, 3)
        # A row and its mate agree after the columns are folded, so only the rows with r <= s were computed.
        rows = full.reshape(inputs * inputs * count, -1)[self._own]
        return self.fold(rows * (2 * self._weight[:, None]))

    @cached_property
    def dft(self) -> Array:
        """The (2F, K) matrix of the real and imaginary parts of a kernel's unitary DFT."""
        return self.frequencies.phases(self.taps).T.copy().view(np.float64).T / math.sqrt(self.frequencies.pixels)

    @cached_property
    def _lag_differences(self) -> Indices:
        return _differences(self._signed, self.frequencies.spatial)

    def schur_complement(self, inverse: ComplexArray, z: ComplexArray) -> Array:
        """Return the m x m matrix of g -> cross(S^-1 transform(g) z, z), given S^-1 of shape (R, R, F)."""
        inputs, count = self.inputs, self._count
        full = np.empty((inputs, inputs, count, inputs, inputs, count))
        for r, s in np.ndindex(inputs, inputs):
            moments = self.frequencies.moments(inverse[r][:, None] * (z * z[s].conj()))
            full[r, s] = moments.reshape(inputs, inputs, -1).take(self._lag_differences, axis=-1).transpose(2, 0, 1, 3)
        square = full.reshape(inputs * inputs * count, -1)
        return self.fold(square[self._own] + square[self._mate]) * (self._weight[:, None] / self.frequencies.pixels)
