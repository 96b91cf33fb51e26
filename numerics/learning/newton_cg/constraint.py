"""The dual constraint for M outputs that share one convolution: T(z) = sum_m B(z_m) B(z_m)^T <= I.

If each channel has a bias, a sample is extended by one more feature, a constant, and B by a row that reads it at every
position. The bias is then the weight of one more tap.
"""

import numpy as np
from scipy import sparse

from numerics.arrays import Array
from numerics.machine import BLOCK_ENTRIES
from numerics.solver.cones import SemidefinitePair, eigenvalues


class SharedConstraint:
    """An `interior_point.Constraint` on z of shape (F, M), for F features. B is a sparse (taps * positions, F)."""

    def __init__(self, operator: sparse.csr_array, taps: int) -> None:
        self.taps = taps
        self.positions = operator.shape[0] // taps
        self.identity = np.eye(taps)
        self._forward = operator
        self._backward = sparse.csr_array(operator.T)

    def patches(self, z: Array) -> Array:
        """Return the B(z_m) side by side, as (taps, positions * M)."""
        return np.asarray(self._forward @ z).reshape(self.taps, -1)

    def adjoint(self, matrix: Array) -> Array:
        """Return the adjoint of `patches`, of shape (F, M)."""
        return np.asarray(self._backward @ matrix.reshape(self.taps * self.positions, -1))

    def balanced_multiplier(self) -> Array:
        """Return the diagonal G under which every tap that reads anything has the same effect."""
        energies = self._forward.power(2).sum(axis=1).reshape(self.taps, -1).sum(axis=1)
        return np.diag(1 / np.where(energies > 0, energies, 1.0))

    def pair(self, primal: Array, dual: Array) -> SemidefinitePair:
        return SemidefinitePair(primal, dual)

    def gram(self, z: Array) -> Array:
        patches = self.patches(z)
        return patches @ patches.T

    def gram_change(self, z: Array, dz: Array) -> Array:
        cross = self.patches(dz) @ self.patches(z).T
        return cross + cross.T

    def largest(self, gram: Array) -> float:
        return float(eigenvalues(gram)[-1])

    def spectrum(self, multiplier: Array) -> Array:
        return multiplier

    def apply(self, spectrum: Array, z: Array) -> Array:
        return self.adjoint(spectrum @ self.patches(z))

    def matrix(self, multiplier: Array, basis: Array | None) -> Array:
        """Return S(G) as a dense matrix, in an orthonormal `basis` of shape (F, rank) or else in the pixels."""
        if self.taps**2 * self.positions <= 4 * BLOCK_ENTRIES and self._forward.shape[1] ** 2 <= 8 * BLOCK_ENTRIES:
            mixing = sparse.kron(multiplier, sparse.eye_array(self.positions), format="csr")
            in_pixels = self._backward @ (mixing @ self._forward)
            return np.asarray(in_pixels.toarray() if basis is None else basis.T @ (in_pixels @ basis))
        columns = np.eye(self._forward.shape[1]) if basis is None else basis
        blocks = 1 + columns.shape[1] * self._forward.shape[0] // BLOCK_ENTRIES
        images = np.hstack([self.apply(multiplier, block) for block in np.array_split(columns, blocks, axis=1)])
        return images if basis is None else basis.T @ images

    def convolution(self, kernel: Array) -> sparse.csr_array:
        """Return the (F, positions) matrix that takes one channel's linear layer to its predictor."""
        taps, positions = np.divmod(self._backward.indices, self.positions)
        entries = (self._backward.data * kernel[taps], positions, self._backward.indptr)
        return sparse.csr_array(entries, shape=(self._backward.shape[0], self.positions))
