"""The unit ball of the dual norm for any architecture, as a constraint on the pixels."""

import math

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.patches import Patches
from numerics.solver.cones import SemidefinitePair, eigenvalues

_BLOCK_ENTRIES = 2**20  # directions are taken a few at a time, as each has a whole matrix of patches


class PixelConstraint:
    """T(z) <= I for z of shape (R, *spatial). A multiplier G stands for its own spectrum, the map S(G)."""

    def __init__(self, patches: Patches) -> None:
        self.patches, self.band = patches, Band(patches.architecture)
        self.identity = np.eye(patches.side)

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

    def bend(self, pair: SemidefinitePair, z: Array, directions: Array) -> Array:
        patches, upper = self.patches, np.triu_indices(self.patches.side)
        hidden, weight = patches.matrix(z).T @ pair.frame, np.where(upper[0] == upper[1], math.sqrt(0.5), 1.0)
        changes, step = np.empty((len(directions), len(weight))), max(1, _BLOCK_ENTRIES // hidden.size)
        for start in range(0, len(directions), step):
            half = pair.frame.T @ (patches.matrix(directions[start : start + step]) @ hidden)
            changes[start : start + step] = (half + half.mT)[:, upper[0], upper[1]] * weight
        return changes @ changes.T
