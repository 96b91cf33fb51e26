"""The unit balls of the dual norms, as constraints gram(z) <= I on Fourier coordinates z of shape (R, F).

Each has a multiplier G, whose spectrum S maps a dual point to a predictor: w = S z at the optimum.
"""

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.circulant.elimination import apply_spectrum
from numerics.circulant.lags import Lags
from numerics.circulant.newton_systems import FourierNewtonSystem, dense_curvature, real_rows
from numerics.solver.cones import OrthantPair, SemidefinitePair, eigenvalues
from numerics.solver.interior_point import Point
from theory.architecture import Shape


class FourierConstraint:
    """The `PatchConstraint` T(z) <= I of the paper's convolution: eq. 22, and eq. 32 for R inputs.

    `in_lags` says whether `curvature` is computed from T's lags, or from a dense matrix in all the coordinates.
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

    def curvature(self, pair: SemidefinitePair, z: ComplexArray, directions: ComplexArray) -> Array:
        if self.in_lags:
            moments = self.lags.fold(self.lags.cross(directions, z))
            return 2 * moments @ self.lags.congruence(pair.frame @ pair.frame.T) @ moments.T
        rows = real_rows(directions)
        return rows @ dense_curvature(self.lags, pair, z).reshape(2 * z.size, -1) @ rows.T

    def newton_system(self, point: Point[SemidefinitePair], ridge: float) -> FourierNewtonSystem:
        return FourierNewtonSystem(self.lags, point.pair, point.spectrum, point.z, ridge)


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

    def curvature(self, pair: OrthantPair, z: ComplexArray, directions: ComplexArray) -> Array:
        changes = (self.gram_change(z, directions) * pair.weight).reshape(len(directions), -1)
        return changes @ changes.T / 2
