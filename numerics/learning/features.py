"""A network's two layers as the few-kernel method sees them: one that it moves, and one that it eliminates.

The output <U B(x), V> treats them alike. The one with fewer weights a channel is moved, which is the convolution unless
it has more taps than positions. The other then has features enough to fit the samples with few channels.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from numerics.arrays import Array, ComplexArray
from numerics.fourier import half_spectrum_weights
from numerics.machine import BLOCK_ENTRIES, CACHE_ENTRIES
from numerics.patches import Patches
from numerics.solver.samples import Matrix, Samples

_HIDDEN_ENTRIES = 8 * BLOCK_ENTRIES  # hidden units are gathered up to this many for one matrix product
_LEAKAGE = 1e-10  # of a wave's spectrum: what lies below this, at other frequencies, is rounding


class Layer:
    """Flat weights (..., C, size) and their spectra, (..., C, R, *grid) for the convolution and else with R = 1."""

    def __init__(self, patches: Patches, *, linear: bool) -> None:
        a = patches.architecture
        self.linear = linear
        self._grid = patches.grid
        self._axis = -1 - len(a.spatial)  # that of the input channels
        self._shape = (1, *a.positions) if linear else (a.inputs, *a.kernel_size)
        self.size = math.prod(self._shape)
        self.fills_grid = linear and patches.shift_invariant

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

    def restricted(self, spectrum: ComplexArray) -> ComplexArray:
        """Return the spectrum of the part of a signal that lies on this layer."""
        return spectrum if self.fills_grid else self.spectrum(self.weights(spectrum))


class Features:
    """Both layers, and the kernel machine's features: the eliminated layer's gradients at the samples' basis."""

    def __init__(self, patches: Patches, samples: Samples) -> None:
        self.patches = patches
        convolution, linear = Layer(patches, linear=False), Layer(patches, linear=True)
        if patches.positions < patches.side and not linear.fills_grid:
            self.moved, self.eliminated = linear, convolution
        else:
            self.moved, self.eliminated = convolution, linear
        spectra = patches.grid.from_input(samples.basis.reshape(-1, *patches.architecture.shape))
        self._by_frequency = _ByFrequency(patches, spectra, samples.sparse) if linear.fills_grid else None
        self._spectra = None if linear.fills_grid else spectra

    def gram(self, moved: ComplexArray) -> Matrix:
        """Return the features' Gram matrix, which is S(G) in the samples' basis, given the moved layer's spectrum."""
        if self._by_frequency is not None:
            return self._by_frequency.gram(moved)
        assert self._spectra is not None
        count, size = len(self._spectra), self.eliminated.size
        gram = np.zeros((count, count))
        channels_at_once = max(1, _HIDDEN_ENTRIES // (count * size))
        for channels in np.split(moved, range(channels_at_once, len(moved), channels_at_once)):
            hidden = np.empty((count, len(channels), size))
            # The product of the spectra and its transform are in the cache together, with two floats an entry each.
            samples_at_once = max(1, CACHE_ENTRIES // (8 * len(channels) * self._spectra[0].size))
            for start in range(0, count, samples_at_once):
                block = slice(start, start + samples_at_once)
                hidden[block] = self.eliminated.weights(self.eliminated.gradient(channels, self._spectra[block, None]))
            gram += hidden.reshape(count, -1) @ hidden.reshape(count, -1).T
        return gram


class _ByFrequency:
    """The features of a linear layer that fills the grid. By Parseval's identity they can stay in the frequencies."""

    def __init__(self, patches: Patches, spectra: ComplexArray, is_sparse: bool) -> None:
        count, inputs = spectra.shape[:2]
        weights = half_spectrum_weights(patches.grid.shape[-1]) / patches.grid.size
        self._gain = np.broadcast_to(np.sqrt(weights), spectra.shape[2:]).ravel()
        # The axes are the frequency, the real and then the imaginary part of each input, and the basis signal.
        turned = spectra.reshape(count, inputs, -1).T
        self._parts = np.empty((len(turned), 2 * inputs, count))
        self._parts[:, :inputs] = turned.real
        self._parts[:, inputs:] = turned.imag
        self._sparse_parts = None
        if is_sparse:
            parts = self._parts.reshape(-1, count)
            self._sparse_parts = sparse.csr_array(parts * (np.abs(parts) > _LEAKAGE * np.abs(parts).max()))

    def gram(self, kernels: ComplexArray) -> Matrix:
        """Return the Gram matrix for kernels with this spectrum, (C, R, *grid)."""
        channels, inputs = kernels.shape[:2]
        mixing = kernels.reshape(channels, inputs, -1).transpose(2, 0, 1).conj() * self._gain[:, None, None]
        if channels > inputs:  # at one frequency, R channels can give any Gram matrix
            mixing = np.linalg.qr(mixing, mode="r")
        real = np.block([[mixing.real, -mixing.imag], [mixing.imag, mixing.real]])
        if self._sparse_parts is None:
            hidden = (real @ self._parts).reshape(-1, self._parts.shape[-1])
            return np.asarray(hidden.T @ hidden)
        block_diagonal = sparse.bsr_array((real, np.arange(len(real)), np.arange(len(real) + 1)))
        sparse_hidden = block_diagonal.tocsr() @ self._sparse_parts
        return sparse.csr_array(sparse_hidden.T @ sparse_hidden)
