"""The discrete Fourier transform of real signals, in the layouts that the solvers use.

A real signal's DFT takes conjugate values at opposite frequencies. Its half spectrum, as `rfftn` returns it, therefore
keeps only the first D // 2 + 1 frequencies of the last axis. `Frequencies` goes on to keep one of every conjugate pair.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from numerics.arrays import Array, ComplexArray
from theory.architecture import Shape


def half_spectrum(array: Array, spatial: Shape) -> ComplexArray:
    """Return the unitary DFT of the trailing axes, zero-padded to `spatial`, in the layout of `rfftn`."""
    return fft.rfftn(array, spatial, axes=range(-len(spatial), 0), norm="ortho")


def from_half_spectrum(spectrum: ComplexArray, spatial: Shape) -> Array:
    """Invert `half_spectrum`."""
    return fft.irfftn(spectrum, spatial, axes=range(-len(spatial), 0), norm="ortho")


def half_spectrum_weights(length: int) -> Array:
    """Return how many frequencies of the whole spectrum each place on a half spectrum's last axis stands for.

    >>> half_spectrum_weights(4), half_spectrum_weights(5)
    (array([1., 2., 1.]), array([1., 2., 2.]))
    """
    weights = np.ones(length // 2 + 1)
    weights[1 : (length + 1) // 2] = 2
    return weights


def half_spectrum_inner(first: ComplexArray, second: ComplexArray, length: int) -> float:
    """Return the inner product of two real arrays whose last axis has this length, from their half spectra."""
    unpaired = half_spectrum_weights(length) == 1
    return float(2 * np.vdot(first, second).real - np.vdot(first[..., unpaired], second[..., unpaired]).real)


def hartley(signals: Array, shape: Shape) -> Array:
    """Return flat signals, (N, R D), in the orthonormal waves cos + sin on each input of the shape (R, *spatial).

    A circular convolution mixes a wave only with those of its own frequency, so S(G) has at most 2R entries a row here.
    The transform is symmetric, and its own inverse.
    """
    spectra = fft.fftn(signals.reshape(-1, *shape[1:]), shape[1:], norm="ortho")
    return np.asarray(spectra.real - spectra.imag).reshape(signals.shape)


class Frequencies:
    """The F frequencies that determine a real signal of a given spatial shape.

    A coordinate is the unitary DFT times sqrt(2), or times 1 at a frequency that is its own conjugate. So the real
    part of `numpy.vdot` of two coordinate arrays is the inner product of their signals.
    """

    def __init__(self, spatial: Shape) -> None:
        self.spatial = spatial
        self.pixels = math.prod(spatial)
        self._axes = tuple(range(-len(spatial), 0))
        self._half = (*spatial[:-1], spatial[-1] // 2 + 1)
        grid = np.indices(self._half).reshape(len(spatial), -1)
        own = np.ravel_multi_index(tuple(grid), spatial)
        conjugate = np.ravel_multi_index(tuple(-grid), spatial, mode="wrap")
        # The half spectrum holds both members of a pair only where the last index is its own conjugate.
        weights = half_spectrum_weights(spatial[-1])[grid[-1]]
        self._kept = np.flatnonzero((weights == 2) | (own <= conjugate))
        self._share = 1 / weights[self._kept]
        self.weight = np.where(own == conjugate, 1.0, math.sqrt(2))[self._kept]
        self._indices = grid[:, self._kept]
        self.count = len(self._kept)

    def analyse(self, signal: Array) -> ComplexArray:
        """Map (..., *spatial) to coordinates (..., F)."""
        return self.sums(signal) * (self.weight / math.sqrt(self.pixels))

    def synthesise(self, coordinates: ComplexArray) -> Array:
        """Map coordinates (..., F) back to (..., *spatial)."""
        return self.moments(coordinates * (self.weight * math.sqrt(self.pixels)))

    def sums(self, signal: Array) -> ComplexArray:
        """Return sum_x signal[x] exp(-i theta_d x) at each kept frequency d."""
        half = fft.rfftn(signal, self.spatial, axes=self._axes)
        flat: ComplexArray = half.reshape(*half.shape[: self._axes[0]], -1)
        return flat if flat.shape[-1] == self.count else flat.take(self._kept, axis=-1)

    def moments(self, values: ComplexArray) -> Array:
        """Return Re sum_d values[d] exp(i theta_d x) / D at each pixel x."""
        half = np.zeros((*values.shape[:-1], math.prod(self._half)), dtype=np.complex128)
        kept = slice(None) if half.shape[-1] == self.count else self._kept  # a slice is much quicker to fill
        half[..., kept] = values * self._share
        signal: Array = fft.irfftn(half.reshape(*values.shape[:-1], *self._half), self.spatial, axes=self._axes)
        return signal

    def phases(self, positions: NDArray[np.intp]) -> ComplexArray:
        """Return the (F, P) matrix exp(-i theta_d x) for pixel positions of shape (axes, P)."""
        turns = sum(
            np.outer(d, x) % size / size for d, x, size in zip(self._indices, positions, self.spatial, strict=True)
        )
        return np.asarray(np.exp(-2j * np.pi * turns))
