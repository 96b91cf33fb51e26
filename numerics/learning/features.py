"""A network's two layers as the few-kernel method sees them: one that it moves, and one that it eliminates.

The output <U B(x), V> treats them alike. The one with fewer weights a channel is moved, which is the convolution unless
it has more taps than positions. The other then has features enough to fit the samples with few channels.
"""

import math
from typing import Any

import numpy as np
from scipy import fft, sparse

from numerics.arrays import Array, ComplexArray, Shape
from numerics.patches import Patches
from numerics.solver.samples import Matrix, Samples

_BLOCK_ENTRIES = 2**17  # hidden units are transformed in blocks that stay in the cache
_GATHERED_ENTRIES = 2**24  # and are gathered up to this many for one matrix product
_LEAKAGE = 1e-10  # of a wave's spectrum: what lies below this, at other frequencies, is rounding


def hartley(signals: Array, shape: Shape) -> Array:
    """Return flat signals, (N, R D), in the orthonormal waves cos + sin on each input of the shape (R, *spatial).

    A circular convolution mixes a wave only with those of its own frequency, so S(G) has at most 2R entries a row here.
    The transform is symmetric, and its own inverse.
    """
    spectra = fft.fftn(signals.reshape(-1, *shape[1:]), shape[1:], norm="ortho")
    return np.asarray(spectra.real - spectra.imag).reshape(signals.shape)


class Layer:
    """Flat weights (..., C, size) and their spectra, (..., C, R, *grid) for the convolution and else with R = 1."""

    def __init__(self, patches: Patches, *, linear: bool) -> None:
        a, self._grid = patches.architecture, patches.grid
        self.linear, self._axis = linear, -1 - len(a.spatial)
        self._shape = (1, *a.positions) if linear else (a.inputs, *a.kernel_size)
        self.size = math.prod(self._shape)
        self.everywhere = linear and a.padding == "circular" and set(a.stride) == {1}  # it fills the grid

    def spectrum(self, weights: Any) -> ComplexArray:
        """Transform the weights, in their own precision."""
        shaped = weights.reshape(*weights.shape[:-1], *self._shape)
        spectrum = self._grid.from_linear(shaped) if self.linear else self._grid.from_conv(shaped)
        return spectrum.astype(np.result_type(weights, np.complex64), copy=False)

    def weights(self, spectrum: ComplexArray) -> Array:
        """Return the part of a spectrum's signal that lies on this layer."""
        grid = self._grid
        shaped = grid.to_linear(spectrum) if self.linear else grid.to_conv(spectrum.astype(np.complex128, copy=False))
        return shaped.reshape(*shaped.shape[: self._axis], -1)

    def gradient(self, other: ComplexArray, x: ComplexArray) -> ComplexArray:
        """Return what `weights` takes to the output's gradient in this layer, given the other layer and an input."""
        product = other.conj() * x
        return product.sum(axis=self._axis, keepdims=True) if self.linear and x.shape[self._axis] > 1 else product

    def cut(self, spectrum: ComplexArray) -> ComplexArray:
        """Return the spectrum of `weights`."""
        return spectrum if self.everywhere else self.spectrum(self.weights(spectrum))


class Features:
    """Both layers, and the Gram matrix of the eliminated one's gradients at the samples' basis: S(G) in that basis."""

    def __init__(self, patches: Patches, samples: Samples) -> None:
        self.patches, self._count, self._sparse_parts = patches, samples.rank, None
        a, grid = patches.architecture, patches.grid
        self.moved, self.eliminated = Layer(patches, linear=False), Layer(patches, linear=True)
        if patches.positions < patches.side and not self.eliminated.everywhere:
            self.moved, self.eliminated = self.eliminated, self.moved
        spectra = grid.from_input(samples.basis.reshape(-1, *a.shape))
        if self.eliminated.everywhere:
            # By Parseval's identity no transform is needed. The layout is (frequency, real or imaginary input, signal).
            twice = 2 * np.arange(spectra.shape[-1]) % grid.shape[-1] != 0
            self._gain = np.broadcast_to(np.sqrt((1 + twice) / grid.size), spectra.shape[2:]).ravel()
            turned = spectra.reshape(self._count, a.inputs, -1).T
            self._parts = np.empty((len(turned), 2 * a.inputs, self._count))
            self._parts[:, : a.inputs], self._parts[:, a.inputs :] = turned.real, turned.imag
            if samples.sparse:
                parts = self._parts.reshape(-1, self._count)
                self._sparse_parts = sparse.csr_array(parts * (np.abs(parts) > _LEAKAGE * np.abs(parts).max()))
        else:
            self._spectra = spectra

    def gram(self, moved: ComplexArray) -> Matrix:
        """Return that matrix, for the spectrum of the moved layer."""
        count, (channels, inputs, *_) = self._count, moved.shape
        if self.eliminated.everywhere:
            mixing = moved.reshape(channels, inputs, -1).transpose(2, 0, 1).conj() * self._gain[:, None, None]
            if channels > inputs:
                mixing = np.linalg.qr(mixing, mode="r")
            real = np.block([[mixing.real, -mixing.imag], [mixing.imag, mixing.real]])
            if self._sparse_parts is not None:
                blocks = sparse.bsr_array((real, np.arange(len(real)), np.arange(len(real) + 1)))
                units = blocks.tocsr() @ self._sparse_parts
                return sparse.csr_array(units.T @ units)
            hidden = (real @ self._parts).reshape(-1, count)
            return np.asarray(hidden.T @ hidden)
        gram, wide = np.zeros((count, count)), max(1, _GATHERED_ENTRIES // (count * self.eliminated.size))
        for group in np.split(moved, range(wide, channels, wide)):
            hidden = np.empty((count, len(group), self.eliminated.size))
            step = max(1, _BLOCK_ENTRIES // (len(group) * 2 * self._spectra[0].size))
            for start in range(0, count, step):
                block = self._spectra[start : start + step, None]
                hidden[start : start + step] = self.eliminated.weights(self.eliminated.gradient(group, block))
            gram += hidden.reshape(count, -1) @ hidden.reshape(count, -1).T
        return gram
