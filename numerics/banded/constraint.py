"""The unit ball of the dual norm for any architecture, as a constraint on the pixels."""

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.banded.newton_systems import PixelNewtonSystem
from numerics.convolution import Convolution
from numerics.machine import CACHE_ENTRIES
from numerics.solver.cones import SemidefinitePair, eigenvalues
from numerics.solver.interior_point import Point
from numerics.solver.symmetric import UpperTriangle


class PixelConstraint:
    """The `PatchConstraint` T(z) <= I for z of shape (R, *spatial). A multiplier G stands for its own map S(G)."""

    def __init__(self, convolution: Convolution, band: Band) -> None:
        self.patches, self._band = convolution, band
        self.identity = np.eye(convolution.side)

    def analyse(self, signal: Array) -> Array:
        return signal

    def synthesise(self, coordinates: Array) -> Array:
        return coordinates

    def pair(self, primal: Array, dual: Array) -> SemidefinitePair:
        return SemidefinitePair(primal, dual)

    def gram(self, z: Array) -> Array:
        return self.patches.gram(z)

    def gram_change(self, z: Array, dz: Array) -> Array:
        cross = self.patches.matrix(dz) @ self.patches.matrix(z).T
        return cross + cross.T

    def largest(self, gram: Array) -> float:
        return float(eigenvalues(gram)[-1])

    def spectrum(self, multiplier: Array) -> Array:
        return multiplier

    def apply(self, spectrum: Array, z: Array) -> Array:
        signals = z.reshape(-1, *self.patches.architecture.shape)
        return np.reshape([self.patches.adjoint(spectrum @ self.patches.matrix(each)) for each in signals], z.shape)

    def curvature(self, pair: SemidefinitePair, z: Array, directions: Array) -> Array:
        triangle = UpperTriangle(self.patches.side)
        hidden = self.patches.matrix(z).T @ pair.frame
        changes = np.empty((len(directions), triangle.size))
        # Each direction has a whole matrix of patches, so they are taken a few at a time.
        step = max(1, CACHE_ENTRIES // hidden.size)
        for start in range(0, len(directions), step):
            block = slice(start, start + step)
            cross = pair.frame.T @ (self.patches.matrix(directions[block]) @ hidden)
            changes[block] = triangle.vector(cross + cross.mT)
        return changes @ changes.T

    def newton_system(self, point: Point[SemidefinitePair], ridge: float) -> PixelNewtonSystem:
        return PixelNewtonSystem(self.patches, self._band, point.pair, point.z, ridge)
