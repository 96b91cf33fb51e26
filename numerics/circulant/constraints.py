"""The unit balls of the dual norms, as constraints gram(z) <= I on Fourier coordinates z of shape (R, F).

Each has a multiplier G, whose spectrum S maps a dual point to a predictor: w = S z at the optimum.
"""

import numpy as np

from numerics.arrays import Array, ComplexArray, Shape
from numerics.circulant.lags import Lags, apply_spectrum
from numerics.circulant.newton_systems import dense_bend, rows
from numerics.solver.cones import OrthantPair, SemidefinitePair, eigenvalues


class PatchConstraint:
    """T(z) <= I, where T(z) is the Gram matrix of the patches of z over D: eq. 22, and eq. 32 for R inputs.

    `bend` is <dT_i, W dT_j W> / 2 for the changes dT along N directions, and `in_lags` chooses how it is computed.
    """

    def __init__(self, lags: Lags, *, in_lags: bool = False) -> None:
        self.lags, self.in_lags = lags, in_lags
        self.identity = np.eye(lags.side)

    def analyse(self, signal: Array) -> ComplexArray:
        return self.lags.frequencies.analyse(signal)

    def synthesise(self, coordinates: ComplexArray) -> Array:
        return self.lags.frequencies.synthesise(coordinates)

    def pair(self, primal: Array, dual: Array) -> SemidefinitePair:
        return SemidefinitePair(primal, dual)

    def gram(self, z: ComplexArray) -> Array:
        return self.lags.toeplitz(self.lags.cross(z, z))

    def gram_change(self, z: ComplexArray, dz: ComplexArray) -> Array:
        cross = self.lags.toeplitz(self.lags.cross(dz, z))
        return cross + cross.T

    def largest(self, gram: Array) -> float:
        return float(eigenvalues(gram)[-1])

    def spectrum(self, multiplier: Array) -> ComplexArray:
        return self.lags.spectrum(multiplier)

    def apply(self, spectrum: ComplexArray, z: ComplexArray) -> ComplexArray:
        return apply_spectrum(spectrum, z)

    def bend(self, pair: SemidefinitePair, z: ComplexArray, directions: ComplexArray) -> Array:
        if self.in_lags:
            moments = self.lags.fold(self.lags.cross(directions, z))
            return 2 * moments @ self.lags.congruence(pair.frame @ pair.frame.T) @ moments.T
        return rows(directions) @ dense_bend(self.lags, pair, z).reshape(2 * z.size, -1) @ rows(directions).T


class GroupConstraint:
    """sum of weight_d |z[r, d]|^2 <= 1 over each group, where a group runs along `axes` of the shape (R, F)."""

    def __init__(self, weight: Array | float, shape: Shape, axes: Shape) -> None:
        self._weight, self._axes = weight, tuple(axis - 2 for axis in axes)
        self.identity = np.ones([1 if axis in axes else size for axis, size in enumerate(shape)])

    def pair(self, primal: Array, dual: Array) -> OrthantPair:
        return OrthantPair(primal, dual)

    def gram(self, z: ComplexArray) -> Array:
        return self.gram_change(z, z) / 2

    def gram_change(self, z: ComplexArray, dz: ComplexArray) -> Array:
        sums: Array = ((dz * z.conj()).real * self._weight).sum(axis=self._axes, keepdims=True)
        return 2 * sums

    def largest(self, gram: Array) -> float:
        return float(gram.max())

    def spectrum(self, multiplier: Array) -> ComplexArray:
        return (multiplier * self._weight).astype(np.complex128)

    def apply(self, spectrum: ComplexArray, z: ComplexArray) -> ComplexArray:
        return spectrum * z

    def bend(self, pair: OrthantPair, z: ComplexArray, directions: ComplexArray) -> Array:
        changes = (self.gram_change(z, directions) * pair.weight).reshape(len(directions), -1)
        return changes @ changes.T / 2
