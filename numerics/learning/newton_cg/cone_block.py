"""The constraint's part of Newton's equation: how a step in the kernels' Gram matrix moves the predictors.

Let F F^T be the Nesterov-Todd scaling of the pair (G, Z), and A the factor in `whitening`. A symmetric matrix g stands
for the step sqrt(2) F g F^T in G. At the dual point z it moves the whitened predictors by

    Y g = sqrt(2) A^-1 B*(F g F^T B(z)).

Y is large in the entries of g between two kernels that the optimum keeps, and of order 1 in the others.
"""

import math

import numpy as np

from numerics.arrays import Array
from numerics.learning.newton_cg.program import SharedProgram
from numerics.learning.newton_cg.whitening import Whitening
from numerics.solver.cholesky import positive_solver
from numerics.solver.cones import SemidefinitePair

_LARGE = 5.0  # an entry of g whose column of Y may have a larger squared length gets an exact preconditioner
_MOST_EXACT = 2000  # entries of g
_MAX_COLUMN_ENTRIES = 2**25  # the columns of Y that are formed may have this many numbers in all


class ConeBlock:
    """Y, its adjoint, and a preconditioner for I + Y^T Y."""

    def __init__(self, program: SharedProgram, whitening: Whitening, pair: SemidefinitePair, z: Array) -> None:
        self._span = program.span
        self._constraint = program.constraint
        self._whitening = whitening
        self._frame = pair.frame
        self._hidden = pair.frame.T @ program.constraint.patches(z)

        # The same change in the predictors comes from a change in V, whose squared length bounds that of Y's column.
        ratios = np.outer(1 / pair.eigenvalues, np.square(self._hidden).sum(axis=1))
        self._bounds = (ratios + ratios.T) / 2
        rows, columns = np.triu_indices(len(ratios))
        largest = np.argsort(-self._bounds[rows, columns])[: min(_MOST_EXACT, _MAX_COLUMN_ENTRIES // z.size)]
        largest = largest[self._bounds[rows, columns][largest] > _LARGE]
        self._rows, self._columns = rows[largest], columns[largest]
        self._weights = np.where(self._rows == self._columns, 1.0, math.sqrt(2))  # which make the entries orthonormal
        if len(largest):
            exact = self._exact_columns(z.shape)
            self._solve = positive_solver(np.eye(len(exact)) + exact @ exact.T)

    def times(self, g: Array) -> Array:
        """Return Y g, of shape (rank, M)."""
        w = self._constraint.adjoint(self._frame @ g @ self._hidden)
        return math.sqrt(2) * self._whitening.whitened(self._span.measure(w))

    def adjoint(self, v: Array) -> Array:
        """Return Y^T v, a symmetric matrix."""
        dz = self._span.signal(self._whitening.dual_point(v))
        cross = self._frame.T @ (self._constraint.patches(dz) @ self._hidden.T)
        return (cross + cross.T) / math.sqrt(2)

    def precondition(self, g: Array) -> Array:
        """Apply the inverse of I + Y^T Y: exactly among the large entries, and by a diagonal guess elsewhere."""
        solved: Array = g / (1 + self._bounds)
        if len(self._rows):
            exact = self._solve(g[self._rows, self._columns] * self._weights) / self._weights
            solved[self._rows, self._columns] = solved[self._columns, self._rows] = exact
        return solved

    def _exact_columns(self, shape: tuple[int, ...]) -> Array:
        """Return Y g for each large entry of g, flattened, as the rows of a matrix."""
        (features, outputs), count, constraint = shape, len(self._rows), self._constraint
        hidden = self._hidden.reshape(constraint.taps, constraint.positions, outputs).transpose(1, 0, 2)
        w = np.zeros((features, count, outputs))
        # Entry (i, j) convolves kernel i with the hidden units of kernel j, and kernel j with those of kernel i.
        kernels, partners = np.append(self._rows, self._columns), np.append(self._columns, self._rows)
        for kernel in np.unique(kernels):
            convolution = constraint.convolution(self._frame[:, kernel])
            for half in np.split(np.arange(2 * count), 2):
                entries = half[kernels[half] == kernel]
                linear = hidden[:, partners[entries]].reshape(constraint.positions, -1)
                w[:, entries % count] += (convolution @ linear).reshape(features, -1, outputs)
        w *= self._weights[:, None] / math.sqrt(2)
        v = self._whitening.whitened(self._span.measure(w.reshape(features, -1)))
        return v.reshape(-1, count, outputs).transpose(1, 0, 2).reshape(count, -1)
