"""Symmetric matrices as vectors."""

import math

import numpy as np

from numerics.arrays import Array


class UpperTriangle:
    """The upper triangle of a symmetric matrix X as a vector, weighted so that its squared length is |X|^2 / 2."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.rows, self.columns = np.triu_indices(side)
        self.weights = np.where(self.rows == self.columns, math.sqrt(0.5), 1.0)
        self.size = len(self.weights)

    def vector(self, matrix: Array) -> Array:
        """Map (..., side, side) to (..., size)."""
        return np.asarray(matrix[..., self.rows, self.columns] * self.weights)

    def matrix(self, vector: Array) -> Array:
        """Undo `vector`, for one matrix."""
        matrix = np.empty((self.side, self.side))
        matrix[self.rows, self.columns] = matrix[self.columns, self.rows] = vector / self.weights
        return matrix
