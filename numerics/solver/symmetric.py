"""Symmetric matrices as vectors."""

import math
from functools import cached_property

import numpy as np

from numerics.arrays import Array
from theory.architecture import Indices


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
        """Undo `vector`."""
        return np.asarray((vector / self.weights).take(self.places, axis=-1))

    @cached_property
    def places(self) -> Indices:
        """The place in the vector of each entry of the matrix."""
        places = np.empty((self.side, self.side), dtype=np.intp)
        places[self.rows, self.columns] = places[self.columns, self.rows] = np.arange(self.size)
        return places
