"""Real signals in orthonormal Fourier coordinates, with one frequency kept from each conjugate pair."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from numerics.arrays import Array, ComplexArray, Shape


def half_spectrum(array: Array, spatial: Shape) -> ComplexArray:
    """Return the unitary DFT of the trailing axes, zero-padded to `spatial`, in the layout of `rfftn`."""
    return fft.rfftn(array, spatial, axes=range(-len(spatial), 0), norm="ortho")


def from_half_spectrum(spectrum: ComplexArray, spatial: Shape) -> Array:
    """Invert `half_spectrum`."""
    return fft.irfftn(spectrum, spatial, axes=range(-len(spatial), 0), norm="ortho")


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
        doubled = 2 * grid[-1] % spatial[-1] != 0
        self._kept = np.flatnonzero(doubled | (own <= conjugate))
        self._share = np.where(doubled, 0.5, 1.0)[self._kept]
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
        half[..., slice(None) if half.shape[-1] == self.count else self._kept] = values * self._share
        signal: Array = fft.irfftn(half.reshape(*values.shape[:-1], *self._half), self.spatial, axes=self._axes)
        return signal

    def phases(self, positions: NDArray[np.intp]) -> ComplexArray:
        """Return the (F, P) matrix exp(-i theta_d x) for pixel positions of shape (axes, P)."""
        turns = sum(
            np.outer(d, x) % size / size for d, x, size in zip(self._indices, positions, self.spatial, strict=True)
        )
        return np.asarray(np.exp(-2j * np.pi * turns))
